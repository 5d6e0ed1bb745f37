import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { AnnalistError } from "@annalist/core";
import { ReadModelReset } from "@annalist/engine";
import { Database, type Layout } from "./database.ts";
import { privateFolder } from "./private-files.ts";

interface Settings {
  /** Whether to keep it in a temporary file, and leave the folder untouched. */
  temporary: boolean;
  warn(message: string): void;
}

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
  readonly #name: string;
  readonly #layout: Layout;
  readonly #settings: Settings;
  #db!: Database;
  #opening?: Promise<void>;
  #closed = false;

  private constructor(dir: string, name: string, layout: Layout, settings: Settings) {
    this.#dir = dir;
    this.#name = name;
    this.#layout = layout;
    this.#settings = settings;
  }

  static async open(dir: string, name: string, layout: Layout, settings: Settings): Promise<ReadModelFile> {
    const file = new ReadModelFile(dir, name, layout, settings);
    await file.#open(0);
    return file;
  }

  all = <Row>(sql: string, ...parameters: unknown[]): Row[] => this.#db.all(sql, ...parameters);
  one = <Row>(sql: string, ...parameters: unknown[]): Row | undefined => this.#db.one(sql, ...parameters);
  run: Database["run"] = (sql, ...parameters) => this.#db.run(sql, ...parameters);
  read = <T>(work: () => T): Promise<T> => this.#guard((db) => db.read(work));
  peek = <T>(work: () => T): Promise<T> => this.#guard((db) => db.peek(work));
  write = <T>(work: () => T): Promise<T> => this.#guard((db) => db.write(work));

  /** For after a purge, which must reach the file that is in the folder. */
  scrub(options?: { wait: boolean }): Promise<void> {
    return this.#guard(async (db) => {
      if (this.#newest() > this.copy) throw new AnnalistError("corrupt", "another process has replaced it");
      await db.scrub(options);
    });
  }

  /** Throws unless a row's parts add up to the sum that was stored with them. SQLite itself checks only its structure. */
  check(sum: number, ...parts: (string | number | Uint8Array | null | undefined)[]): void {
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
        this.#report(this.copy, error);
        this.#opening = this.#open(this.copy + 1).finally(() => {
          this.#opening = undefined;
        });
      }
      await this.#opening;
      throw new ReadModelReset();
    }
  }

  /** Opens the newest copy, or creates the one numbered `least`, and deletes every other of this model. */
  async #open(least: number, tries = 2): Promise<void> {
    const files = this.#files().filter((file) => file.startsWith(`${this.#name}-`));
    const copy = Math.max(least, this.#newest(files));
    try {
      const old = this.#db;
      const db = await Database.open(join(this.#dir, this.#fileOf(copy)), this.#layout, this.#settings);
      this.#db = db;
      this.copy = copy;
      old?.close();
      if (this.#closed) db.close();
    } catch (error) {
      if (!isDamage(error) || tries === 1) throw error;
      this.#report(copy, error);
      return this.#open(copy + 1, tries - 1);
    }
    for (const file of files) if (!file.startsWith(this.#fileOf(copy))) rmSync(join(this.#dir, file), { force: true });
  }

  /** The folder may be deleted under a running process. */
  #files(): string[] {
    if (this.#settings.temporary) return [];
    privateFolder(this.#dir);
    return readdirSync(this.#dir);
  }

  #newest(files = this.#files()): number {
    const pattern = new RegExp(`^${this.#name}-${this.#layout.version}\\.(\\d+)\\.db`);
    return Math.max(0, ...files.map((file) => Number(pattern.exec(file)?.[1] ?? 0)));
  }

  #report(copy: number, { message }: AnnalistError): void {
    this.#settings.warn(
      `${join(this.#dir, this.#fileOf(copy))} is damaged, and is being rebuilt from the log (${message})`,
    );
  }

  /** A read model is never migrated. Its projection's version is in its name, so a new version is a new file. */
  #fileOf(copy: number): string {
    return `${this.#name}-${this.#layout.version}.${copy}.db`;
  }
}

export function checksum(...parts: (string | number | Uint8Array | null | undefined)[]): number {
  // To zlib, an empty buffer can mean "start again".
  return parts.reduce<number>(
    (sum, part) => crc32(part instanceof Uint8Array && part.length > 0 ? part : String(part), sum),
    0,
  );
}

function isDamage(error: unknown): error is AnnalistError {
  return error instanceof AnnalistError && error.code === "corrupt";
}
