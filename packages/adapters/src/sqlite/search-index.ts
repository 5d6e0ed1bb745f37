import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import {
  Corpus,
  type Embedding,
  Keyring,
  type KeyStore,
  type SearchChange,
  type SearchIndex,
  SingleFlight,
  scan,
  seal,
} from "@annalist/engine";
import { LRUCache } from "lru-cache";
import { joinVectors, type Model, splitVectors, variantOf } from "../stored.ts";
import { GENERATIONS_SCHEMA, Generations } from "./generations.ts";
import { checksum, type ReadModelFile } from "./read-model-file.ts";

// The file is a journal, and a search runs on the corpus that it folds into, in memory. Terms and vectors are sealed
// under their memory's key, so an erasure also reaches drafts and the indexes of embedders that are no longer in use.

export const SEARCH_SCHEMA = `${GENERATIONS_SCHEMA};
    CREATE TABLE changes (
      generation INTEGER NOT NULL, revision INTEGER NOT NULL, id TEXT NOT NULL, clear TEXT NOT NULL, sealed BLOB,
      sum INTEGER NOT NULL,
      UNIQUE (generation, revision)
    );
    CREATE TABLE vectors (
      position INTEGER PRIMARY KEY AUTOINCREMENT,
      generation INTEGER NOT NULL, revision INTEGER NOT NULL, id TEXT NOT NULL, sealed BLOB NOT NULL, sum INTEGER NOT NULL
    );
    CREATE INDEX vectors_in_order ON vectors (generation, position);
    CREATE TABLE unembedded (
      generation INTEGER, revision INTEGER, id TEXT NOT NULL, failures INTEGER NOT NULL,
      PRIMARY KEY (generation, revision)
    ) WITHOUT ROWID;
    CREATE INDEX unembedded_in_turn ON unembedded (generation, failures, revision);
    CREATE INDEX unembedded_by_id ON unembedded (generation, id)`;

const PAGE = 1_000;

export interface SearchSettings {
  /** The embedder that this index serves, if any. */
  model?: Model;
  cacheBytes: number;
}

/** A corpus, and how far into the journal it has read. */
interface Loaded {
  corpus: Corpus;
  copy: number;
  generation: number;
  revision: number;
  position: number;
}

interface JournalRow {
  revision: number;
  id: string;
  clear?: string;
  sealed: Buffer;
  sum: number;
}

export function searchIndex(
  db: ReadModelFile,
  keys: KeyStore,
  settings: SearchSettings,
  generations = new Generations(db, ["changes", "vectors", "unembedded"], variantOf(settings.model)),
): SearchIndex {
  const cache = new LRUCache<string, Loaded>({
    maxSize: settings.cacheBytes,
    // A space larger than the whole budget is kept alone, rather than loaded again for every search.
    sizeCalculation: ({ corpus }) => Math.min(corpus.byteLength + 4096, settings.cacheBytes),
  });
  function keyringOf(space: string, rows: { id: string }[]): Promise<Keyring> {
    const ids = rows.map(({ id }) => id);
    return Keyring.fetch(keys, space, ids);
  }

  const loading = new SingleFlight<Loaded & { checkpoint: number }>();
  const load = (space: string): ReturnType<typeof fold> => loading.run(space, () => fold(space));

  /** Folds in what this or another process has written since the last search. */
  async function fold(space: string): Promise<Loaded & { checkpoint: number }> {
    for (let loaded = cache.get(space); ; await yieldToEventLoop()) {
      const { state, changes, vectors, checkpoint } = await generations.read(space, 0, (generation, checkpoint) => {
        const { copy } = db;
        const state =
          loaded?.generation === generation && loaded.copy === copy
            ? loaded
            : { corpus: new Corpus(), copy, generation, revision: 0, position: 0 };
        const next = <Row extends JournalRow>(table: string, cursor: "revision" | "position"): Row[] => {
          const sql = `SELECT * FROM ${table} WHERE generation = ? AND ${cursor} > ? ORDER BY ${cursor} LIMIT ${PAGE}`;
          const rows = db.all<Row>(sql, generation, state[cursor]);
          for (const { sum, revision, id, clear, sealed } of rows) db.check(sum, revision, id, sealed, clear);
          return rows;
        };
        const changes = next<JournalRow & { clear: string }>("changes", "revision");
        // A vector is read only once its entry has been.
        const vectors = changes.length < PAGE ? next<JournalRow & { position: number }>("vectors", "position") : [];
        return { state, changes, vectors, checkpoint };
      });
      const keyring = await keyringOf(space, [...changes.filter(({ sealed }) => sealed), ...vectors]);
      for (const { revision, id, clear, sealed } of changes) {
        const change: SearchChange = { revision, id, ...JSON.parse(clear) };
        if (sealed) change.entry = JSON.parse(keyring.unseal(id, sealed)?.toString() ?? "null");
        state.corpus.apply(change);
        state.revision = revision;
      }
      for (const { revision, id, sealed, position } of vectors) {
        const bytes = keyring.unseal(id, sealed);
        if (bytes && settings.model) state.corpus.embed(revision, splitVectors(bytes, settings.model.dimensions));
        state.position = position;
      }
      loaded = { ...state };
      if (changes.length === PAGE || vectors.length === PAGE) continue;
      cache.set(space, loaded);
      return { ...loaded, checkpoint };
    }
  }

  function record(
    generation: number,
    { revision, id, entry, spans, purge, used }: SearchChange,
    keyring: Keyring,
  ): void {
    if (purge === "all") generations.empty(generation);
    else if (purge) {
      const sql = "DELETE FROM unembedded WHERE generation = ? AND id IN (SELECT value FROM json_each(?))";
      db.run(sql, generation, JSON.stringify(purge));
    }
    const sealed = entry ? seal(keyring.key(id), JSON.stringify(entry)) : null;
    const clear = JSON.stringify({ spans, purge, used, entry: entry ? undefined : entry });
    db.run(
      "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)",
      generation,
      revision,
      id,
      clear,
      sealed,
      checksum(revision, id, sealed, clear),
    );
    if (entry && settings.model) db.run("INSERT INTO unembedded VALUES (?, ?, ?, 0)", generation, revision, id);
  }

  function save(generation: number, { revision, id, vectors }: Embedding, keyring: Keyring): void {
    const entry = "WHERE generation = ? AND revision = ?";
    if (!vectors) db.run(`UPDATE unembedded SET failures = failures + 1 ${entry}`, generation, revision);
    else if (db.run(`DELETE FROM unembedded ${entry}`, generation, revision).changes > 0) {
      const sealed = seal(keyring.key(id), joinVectors(vectors));
      db.run(
        "INSERT INTO vectors VALUES (NULL, ?, ?, ?, ?, ?)",
        generation,
        revision,
        id,
        sealed,
        checksum(revision, id, sealed, undefined),
      );
    }
  }

  return {
    checkpoint: (space) => generations.checkpoint(space),
    rebuild: (space, fill) => generations.rebuild(space, (draft) => fill(searchIndex(db, keys, settings, draft))),
    speakers: async (space, scope) => (await load(space)).corpus.speakers(scope),

    async search(space, search) {
      const { corpus, checkpoint } = await load(space);
      return { revision: checkpoint, ...scan(corpus, search) };
    },

    async apply(space, from, to, changes) {
      const keyring = await keyringOf(
        space,
        changes.filter(({ entry }) => entry),
      );
      return generations.advance(space, from, to, (generation) => {
        for (const change of changes) record(generation, change, keyring);
      });
    },

    unembedded: (space, limit) =>
      generations.read(space, 0, (generation) => {
        const sql =
          "SELECT id, revision, failures FROM unembedded WHERE generation = ? ORDER BY failures, revision LIMIT ? + 0";
        return db.all(sql, generation, limit);
      }),

    countUnembedded: (space) =>
      generations.read(space, 0, (generation) => {
        const sql = "SELECT count(*) AS count FROM unembedded WHERE generation = ?";
        return db.one<{ count: number }>(sql, generation)?.count ?? 0;
      }),

    async saveEmbeddings(space, embeddings) {
      const keyring = await keyringOf(space, embeddings);
      await generations.write(space, (generation) => {
        for (const embedding of embeddings) save(generation, embedding, keyring);
      });
    },
  };
}
