import { AnnalistError } from "@annalist/core";
import { type ChainPosition, ORIGIN, ReadModelReset } from "@annalist/engine";
import { checksum, type ReadModelFile } from "./read-model-file.ts";

/** A generation is one copy of one space's read model. Each row of the model's own tables belongs to one. */
export const GENERATIONS_SCHEMA = `
  CREATE TABLE generations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    space TEXT NOT NULL,
    variant TEXT NOT NULL,
    live INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    hash TEXT NOT NULL,
    sum INTEGER NOT NULL
  );
  CREATE INDEX generations_by_space ON generations (space, variant, live)`;

interface Generation extends ChainPosition {
  id: number;
}

interface Draft {
  id: number;
  /** Of the file. */
  copy: number;
}

const PAGE = 1_000;

/** Stands for a space that has no generation yet. No row belongs to it. */
const NONE: Generation = { id: 0, revision: ORIGIN.revision, hash: ORIGIN.hash };

/** Checkpoints and rebuilds for a read model. It addresses the live generations, or one draft. */
export class Generations {
  readonly #db: ReadModelFile;
  readonly #tables: string[];
  readonly #variant: string;
  readonly #draft?: Draft;

  /** Models of different variants share a file and never see each other's rows. */
  constructor(db: ReadModelFile, tables: string[], variant = "", draft?: Draft) {
    this.#db = db;
    this.#tables = tables;
    this.#variant = variant;
    this.#draft = draft;
  }

  /** Finds the generation and reads it in one transaction, so that a swap cannot come between. The caller has caught it up to `needed`. */
  read<T>(space: string, needed: number, work: (generation: number, checkpoint: ChainPosition) => T): Promise<T> {
    return this.#db.read(() => {
      const { id, revision, hash } = this.#find(space);
      if (revision < needed && this.#db.replaced) throw new ReadModelReset();
      return work(id, { revision, hash });
    });
  }

  /**
   * False if a query on `generations.id` finds nothing. This takes one statement where `read` takes four. It says yes to
   * whatever is out of the ordinary, and leaves that to the `read` that follows.
   */
  async mayHave(space: string, needed: number, query: string, ...parameters: unknown[]): Promise<boolean> {
    if (this.#draft) return true;
    const sql = `SELECT 1 FROM generations WHERE space = ? AND variant = ? AND live = 1 AND revision >= ?
      AND NOT EXISTS (${query})`;
    return !(await this.#db.peek(() => this.#db.one(sql, space, this.#variant, needed, ...parameters)));
  }

  write<T>(space: string, work: (generation: number) => T): Promise<T> {
    return this.#db.write(() => work(this.#find(space).id));
  }

  async spaces(): Promise<string[]> {
    const sql = `SELECT space FROM generations WHERE space > ? AND variant = ? AND live = 1 AND revision > 0
      ORDER BY space LIMIT ${PAGE}`;
    const spaces: string[] = [];
    for (let full = true; full; ) {
      const page = await this.#db.peek(() => this.#db.all<{ space: string }>(sql, spaces.at(-1) ?? "", this.#variant));
      spaces.push(...page.map(({ space }) => space));
      full = page.length === PAGE;
    }
    return spaces;
  }

  current(space: string): Promise<Generation> {
    return this.#db.peek(() => this.#find(space));
  }

  async checkpoint(space: string): Promise<ChainPosition> {
    const { revision, hash } = await this.current(space);
    return { revision, hash };
  }

  advance(space: string, from: number, to: ChainPosition, work: (generation: number) => void): Promise<boolean> {
    return this.#db.write(() => {
      const found = this.#find(space);
      if (found.revision !== from) return false;
      const id = found.id || this.#create(space, true);
      work(id);
      const sql = "UPDATE generations SET revision = ?, hash = ?, sum = ? WHERE id = ?";
      this.#db.run(sql, to.revision, to.hash, checksum(to.revision, to.hash), id);
      return true;
    });
  }

  /** The swap also drops the space's other generations: other variants, and drafts that a crash left. */
  async rebuild(space: string, fill: (draft: Generations) => Promise<unknown>): Promise<void> {
    const db = this.#db;
    const id = await db.write(() => this.#create(space, false));
    const draft = new Generations(db, this.#tables, this.#variant, { id, copy: db.copy });
    for (let swapped = false; !swapped; ) {
      const before = await this.checkpoint(space);
      await fill(draft);
      swapped = await db.write(() => {
        // Readers have seen whatever the live one reached while the draft was filling, so the draft must have it too.
        const { revision } = this.#find(space);
        if (draft.#find(space).revision < revision && revision !== before.revision) return false;
        for (const old of db.all<Generation>("SELECT id FROM generations WHERE space = ? AND id != ?", space, id)) {
          this.drop(old.id);
        }
        db.run("UPDATE generations SET live = 1 WHERE id = ?", id);
        return true;
      });
    }
  }

  drop(generation: number): void {
    this.empty(generation);
    this.#db.run("DELETE FROM generations WHERE id = ?", generation);
  }

  empty(generation: number, tables = this.#tables): void {
    for (const table of tables) this.#db.run(`DELETE FROM ${table} WHERE generation = ?`, generation);
  }

  #find(space: string): Generation {
    const select = (where: string, ...parameters: unknown[]): Generation | undefined => {
      const sql = `SELECT id, revision, hash, sum FROM generations WHERE ${where}`;
      const row = this.#db.one<Generation & { sum: number }>(sql, ...parameters);
      if (row) this.#db.check(row.sum, row.revision, row.hash);
      return row;
    };
    if (!this.#draft) return select("space = ? AND variant = ? AND live = 1", space, this.#variant) ?? NONE;
    if (this.#draft.copy !== this.#db.copy) throw new ReadModelReset();
    const draft = select("id = ?", this.#draft.id);
    if (!draft) throw new AnnalistError("conflict", `another rebuild of ${space} finished first`);
    return draft;
  }

  #create(space: string, live: boolean): number {
    const sql = "INSERT INTO generations (space, variant, live, revision, hash, sum) VALUES (?, ?, ?, 0, ?, ?)";
    const inserted = this.#db.run(sql, space, this.#variant, Number(live), ORIGIN.hash, checksum(0, ORIGIN.hash));
    return Number(inserted.lastInsertRowid);
  }
}
