import { setTimeout as sleep } from "node:timers/promises";
import { AnnalistError } from "@annalist/core";
import { yieldIfDue } from "@annalist/engine";
import Sqlite from "better-sqlite3";

const BUSY_MS = 30_000;

export interface Layout {
  /** Raised with every change to `schema`, and kept in the file as its `user_version`. */
  version: number;
  schema: string;
  /** A source of truth is synced at every commit. A read model is not: replay brings back what a crash loses. */
  durable: boolean;
}

/** One SQLite file in WAL mode, which several processes may share. */
export class Database {
  readonly #path: string;
  readonly #durable: boolean;
  readonly #connection: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();
  readonly #transaction: Sqlite.Transaction<(work: () => unknown) => unknown>;

  private constructor(path: string, durable: boolean) {
    this.#path = path;
    this.#durable = durable;
    // SQLite would wait for a lock with the event loop blocked, so all waiting is done in `whenFree`.
    this.#connection = new Sqlite(path, { timeout: 0 });
    this.#transaction = this.#connection.transaction((work) => work());
  }

  static async open(path: string, layout: Layout): Promise<Database> {
    let database: Database | undefined;
    try {
      database = new Database(path, layout.durable);
      await database.#prepare(layout);
      return database;
    } catch (error) {
      database?.close();
      throw explain(error, path, layout.durable);
    }
  }

  async #prepare({ version, schema, durable }: Layout): Promise<void> {
    const connection = this.#connection;
    const found = (): unknown => connection.pragma("user_version", { simple: true });
    const fresh = await this.#guard(() => {
      connection.pragma("journal_mode = WAL");
      connection.pragma(`synchronous = ${durable ? "FULL" : "NORMAL"}`);
      // Longer between checkpoints, so that a page of an index which many commits touch is copied once.
      if (!durable) connection.pragma("wal_autocheckpoint = 8000");
      connection.pragma("fullfsync = ON");
      connection.pragma("secure_delete = ON");
      return found() === 0;
    });
    if (fresh) await this.write(() => found() === 0 && connection.exec(`${schema}; PRAGMA user_version = ${version}`));
    const layout = await this.read(found);
    if (layout === version) return;
    const mismatch = `has layout ${layout}, not ${version}`;
    if (!durable) throw new AnnalistError("corrupt", `it ${mismatch} as its file name says`);
    throw new AnnalistError("invalid", `${this.#path} ${mismatch}; upgrade Annalist to open it`);
  }

  all<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.#statement(sql).all(...parameters) as Row[];
  }

  one<Row>(sql: string, ...parameters: unknown[]): Row | undefined {
    return this.#statement(sql).get(...parameters) as Row | undefined;
  }

  each<Row>(sql: string, ...parameters: unknown[]): Iterable<Row> {
    return this.#statement(sql).iterate(...parameters) as Iterable<Row>;
  }

  run(sql: string, ...parameters: unknown[]): Sqlite.RunResult {
    return this.#statement(sql).run(...parameters);
  }

  /** Runs queries against one state of the file. */
  read<T>(work: () => T): Promise<T> {
    return this.#guard(() => this.#transaction.deferred(work) as T);
  }

  /** The same, for work that needs no one state, such as a single query. It spares the transaction. */
  peek<T>(work: () => T): Promise<T> {
    return this.#guard(work);
  }

  write<T>(work: () => T): Promise<T> {
    return this.#guard(() => this.#transaction.immediate(work) as T);
  }

  /**
   * Empties the write-ahead log, which otherwise keeps the old copy of every page that was overwritten. While another
   * connection is reading, that cannot be done, and this waits unless it is told not to.
   */
  scrub({ wait = true } = {}): Promise<void> {
    return this.#guard(() => {
      const busy = this.#connection.pragma("wal_checkpoint(TRUNCATE)", { simple: true });
      if (busy && wait) throw new Sqlite.SqliteError("a reader holds the write-ahead log", "SQLITE_BUSY");
    });
  }

  close(): void {
    this.#connection.close();
  }

  /** SQLite never makes its caller wait, so a loop of queries would otherwise keep every other request out. */
  async #guard<T>(work: () => T): Promise<T> {
    await yieldIfDue();
    return whenFree(this.#path, this.#durable, () => {
      if (!this.#connection.open) throw new AnnalistError("unavailable", "the store is closed");
      return work();
    });
  }

  #statement(sql: string): Sqlite.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#connection.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}

/** Repeats an attempt while it finds the file busy, without blocking the event loop in between. */
export async function whenFree<T>(path: string, durable: boolean, attempt: () => T): Promise<T> {
  for (const deadline = performance.now() + BUSY_MS; performance.now() < deadline; await sleep(1)) {
    try {
      return attempt();
    } catch (error) {
      if (!(error instanceof Sqlite.SqliteError && error.code.startsWith("SQLITE_BUSY"))) {
        throw explain(error, path, durable);
      }
    }
  }
  throw new AnnalistError("unavailable", `${path} is locked by another process; try again`);
}

function explain(error: unknown, path: string, durable: boolean): unknown {
  if (!(error instanceof Sqlite.SqliteError)) return error;
  // A read model's statements cannot be wrong, break a constraint or be refused, unless the file is not as it was left.
  if (!durable && /^SQLITE_(CORRUPT|NOTADB|ERROR|CONSTRAINT|READONLY$)/.test(error.code)) {
    return new AnnalistError("corrupt", error.message, { cause: error });
  }
  return /^SQLITE_(CORRUPT|NOTADB)/.test(error.code)
    ? new AnnalistError("corrupt", `${path} is damaged (${error.message}); restore it from a backup`, { cause: error })
    : new AnnalistError("unavailable", `${path}: ${error.message}`, { cause: error });
}
