import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { AnnalistError } from "@annalist/core";
import { Discarded } from "@annalist/engine";
import { Database, type Layout } from "./database.ts";

/**
 * A read model's file, which is replaced by an empty one when it proves damaged, for replay to fill. The new file has
 * the next number in its name, so processes that find the damage together agree on it, and none takes it for the old one.
 */
export class ReadModelFile {
  /** Which file this is. What was learnt from one says nothing of the next. */
  copy = 0;
  /** Whether this process has seen it replaced, so that it may lack what a caller has just caught it up to. */
  replaced = false;
  readonly #dir: string;
  readonly #stem: string;
  readonly #layout: Layout;
  readonly #warn: (message: string) => void;
  #db!: Database;
  #opening?: Promise<void>;
  #closed = false;

  private constructor(dir: string, name: string, layout: Layout, warn: (message: string) => void) {
    this.#dir = dir;
    // A read model is never migrated. Its layout is in its name, so a new layout is a new file.
    this.#stem = `${name}-${layout.version}.`;
    this.#layout = layout;
    this.#warn = warn;
  }

  static async open(
    dir: string,
    name: string,
    layout: Layout,
    warn: (message: string) => void,
  ): Promise<ReadModelFile> {
    const file = new ReadModelFile(dir, name, layout, warn);
    await file.#open(0).catch((error) => {
      if (!isDamage(error)) throw error;
      return file.#replace(error);
    });
    return file;
  }

  all = <Row>(sql: string, ...parameters: unknown[]): Row[] => this.#db.all(sql, ...parameters);
  one = <Row>(sql: string, ...parameters: unknown[]): Row | undefined => this.#db.one(sql, ...parameters);
  run: Database["run"] = (sql, ...parameters) => this.#db.run(sql, ...parameters);
  read = <T>(work: () => T): Promise<T> => this.#guard((db) => db.read(work));
  peek = <T>(work: () => T): Promise<T> => this.#guard((db) => db.peek(work));
  write = <T>(work: () => T): Promise<T> => this.#guard((db) => db.write(work));
  scrub = (): Promise<void> => this.#guard((db) => db.scrub());

  /** Throws unless a row's parts add up to the sum that was stored with them. SQLite itself checks only its structure. */
  check(sum: number, ...parts: (string | Uint8Array | null)[]): void {
    if (sum !== checksum(...parts)) throw new AnnalistError("corrupt", "a row does not match its checksum");
  }

  close(): void {
    this.#closed = true;
    this.#db.close();
  }

  async #guard<T>(work: (db: Database) => Promise<T>): Promise<T> {
    if (this.#opening) await this.#opening;
    const db = this.#db;
    try {
      return await work(db);
    } catch (error) {
      if (db === this.#db && !this.#opening) {
        if (!isDamage(error) || this.#closed) throw error;
        this.replaced = true;
        this.#opening = this.#replace(error).finally(() => {
          this.#opening = undefined;
        });
      }
      await this.#opening;
      throw new Discarded();
    }
  }

  #replace(damage: AnnalistError): Promise<void> {
    this.#warn(`${this.#path(this.copy)} is damaged, and is being made again from the log (${damage.message})`);
    return this.#open(this.copy + 1);
  }

  /** Opens the newest copy, or creates the one numbered `least`, and deletes those before it. */
  async #open(least: number): Promise<void> {
    const files = readdirSync(this.#dir).filter((file) => file.startsWith(this.#stem));
    const numberOf = (file: string): number => Number.parseInt(file.slice(this.#stem.length), 10) || 0;
    const copy = Math.max(least, ...files.map(numberOf));
    // Until a file is open, this tells a second try where to go on from.
    if (!this.#db) this.copy = copy;
    const [old, db] = [this.#db, await Database.open(this.#path(copy), this.#layout)];
    [this.#db, this.copy] = [db, copy];
    old?.close();
    if (this.#closed) db.close();
    for (const file of files) if (numberOf(file) < copy) rmSync(join(this.#dir, file), { force: true });
  }

  #path(copy: number): string {
    return join(this.#dir, `${this.#stem}${copy}.db`);
  }
}

export function checksum(...parts: (string | Uint8Array | null)[]): number {
  // A damaged row may hold a number where text belongs. To zlib, an empty buffer can mean "start again".
  return parts.reduce<number>(
    (sum, part) => crc32(part instanceof Uint8Array && part.length > 0 ? part : String(part), sum),
    0,
  );
}

function isDamage(error: unknown): error is AnnalistError {
  return error instanceof AnnalistError && error.code === "corrupt";
}
