import {
  Corpus,
  type KeyStore,
  type PackedChanges,
  type SearchChange,
  type SearchIndex,
  type SearchView,
  SingleFlight,
  scan,
  turnUpdatesOf,
  unpackChanges,
} from "@annalist/engine";
import type { CorpusCache } from "../journal/corpus-cache.ts";
import { keyringOf } from "../journal/sealed-change.ts";
import { type Model, variantOf } from "../stored.ts";
import { GENERATIONS_SCHEMA, Generations } from "./generations.ts";
import type { ReadModelFile } from "./read-model-file.ts";
import { changeRows, type JournalRow, openRows, ROWS_SCHEMA, selectRows, vectorRowsOf } from "./search-rows.ts";
import { decodeChanges, type Embedded, eachVectors } from "./segment-format.ts";
import { SEGMENTS_SCHEMA, type SegmentRow, Segments } from "./segments.ts";

// The file is a journal, and a search runs on the corpus that it folds into, in memory. All terms and vectors in it are
// sealed, and an erasure also reaches drafts and the indexes of embedders that are no longer in use.

export const SEARCH_SCHEMA = `${GENERATIONS_SCHEMA}; ${ROWS_SCHEMA}; ${SEGMENTS_SCHEMA};
    CREATE TABLE unembedded (
      generation INTEGER, revision INTEGER, id TEXT NOT NULL, failures INTEGER NOT NULL,
      PRIMARY KEY (generation, revision)
    ) WITHOUT ROWID;
    CREATE INDEX unembedded_in_turn ON unembedded (generation, failures, revision);
    CREATE INDEX unembedded_by_id ON unembedded (generation, id)`;

export interface SearchSettings {
  /** The embedder that this index serves, if any. */
  model?: Model;
  cache: CorpusCache;
}

/** A corpus, and how far into the journal it has read. */
interface Loaded {
  corpus: Corpus;
  copy: number;
  generation: number;
  revision: number;
  position: number;
  serials: Record<SegmentRow["kind"], number>;
  /** The last that was given. */
  view?: SearchView;
}

/** The next part of the journal, in the order in which to fold it in. More may follow a segment. */
interface Unread {
  changes: JournalRow[];
  segment?: SegmentRow;
  vectors: JournalRow[];
}

export function searchIndex(
  db: ReadModelFile,
  keys: KeyStore,
  settings: SearchSettings,
  generations = new Generations(db, ["segments", "changes", "vectors", "unembedded"], variantOf(settings.model)),
): SearchIndex {
  const { model } = settings;
  const vectorRows = vectorRowsOf(model?.dimensions ?? 0);
  const segments = new Segments(db, keys, generations);
  const cache = settings.cache.shelf<Loaded>();
  const loading = new SingleFlight<SearchView>();

  /** An index that had all its vectors gains nothing until its checkpoint moves, which one query tells. */
  async function open(space: string): Promise<SearchView> {
    const loaded = cache.get(space);
    if (loaded?.view && !loaded.view.hasBacklog) {
      const { id, hash } = await generations.current(space);
      if (db.copy === loaded.copy && id === loaded.generation && hash === loaded.view.checkpoint.hash) {
        // Searches make a corpus grow too.
        cache.set(space, loaded);
        return loaded.view;
      }
    }
    return loading.run(space, () => fold(space));
  }

  /** Folds in what this or another process has written since the last search. */
  async function fold(space: string): Promise<SearchView> {
    for (let loaded = cache.get(space); ; ) {
      const { state, checkpoint, hasBacklog, unread } = await generations.read(space, 0, (generation, checkpoint) => {
        const { copy } = db;
        const state =
          loaded?.generation === generation && loaded.copy === copy
            ? loaded
            : { corpus: new Corpus(), copy, generation, revision: 0, position: 0, serials: { changes: 0, vectors: 0 } };
        const hasBacklog = db.one("SELECT 1 FROM unembedded WHERE generation = ? LIMIT 1", generation) !== undefined;
        return { state, checkpoint, hasBacklog, unread: unreadBy(state) };
      });
      loaded = state;
      await absorb(space, state, unread);
      if (unread.segment) continue;
      cache.set(space, state);
      const { corpus } = state;
      state.view = {
        checkpoint,
        hasBacklog,
        hasRelations: corpus.hasRelations,
        isForeignAt: (revision) => corpus.language.isForeignAt(revision),
        speakers: (scope) => corpus.speakers(scope),
        updates: (scope, ids) => turnUpdatesOf(corpus, scope, ids),
        search: async (search) => ({ revision: checkpoint.revision, ...scan(corpus, search) }),
      };
      return state.view;
    }
  }

  /** Segments come before rows, and a vector only once its entry has been read. */
  function unreadBy({ generation, serials, revision, position }: Loaded): Unread {
    const ofChanges = segments.next(generation, "changes", serials.changes);
    if (ofChanges) return { changes: [], segment: ofChanges, vectors: [] };
    const changes = selectRows(db, changeRows, generation, revision);
    const segment = segments.next(generation, "vectors", serials.vectors);
    return { changes, segment, vectors: segment ? [] : selectRows(db, vectorRows, generation, position) };
  }

  async function absorb(space: string, state: Loaded, { changes, segment, vectors }: Unread): Promise<void> {
    const { corpus } = state;
    const keyring = await keyringOf(keys, space, [...changes.filter(({ sealed }) => sealed), ...vectors]);
    applyNew(state, await openRows(changeRows, changes, keyring));
    for (const it of await openRows(vectorRows, vectors, keyring)) corpus.embed(it.revision, it.vectors);
    state.position = vectors.at(-1)?.position ?? state.position;

    const bytes = segment && (await segments.open(space, segment));
    if (!bytes) return;
    if (segment.kind === "vectors") eachVectors(bytes, (...entry) => corpus.embed(...entry));
    else applySegment(state, decodeChanges(bytes));
    state.serials[segment.kind] = segment.serial;
  }

  function queue(generation: number, { revision, id, entry, purge }: SearchChange): void {
    if (purge === "all") generations.empty(generation);
    else if (purge) {
      const sql = "DELETE FROM unembedded WHERE generation = ? AND id IN (SELECT value FROM json_each(?))";
      db.run(sql, generation, JSON.stringify(purge));
    }
    if (entry && model) db.run("INSERT INTO unembedded VALUES (?, ?, ?, 0)", generation, revision, id);
  }

  return {
    checkpoint: (space) => generations.checkpoint(space),
    async rebuild(space, fill) {
      await generations.rebuild(space, (draft) => fill(searchIndex(db, keys, settings, draft)));
      await segments.destroyRetiredKeys(space);
    },
    open,

    async apply(space, from, to, changes) {
      await segments.purge(space, changes);
      const cleared = changes.findLastIndex(({ purge }) => purge === "all");
      const kept = changes.slice(Math.max(cleared, 0));
      const append = await segments.prepare(space, changeRows, kept);
      return generations.advance(space, from, to, (generation) => {
        for (const change of kept) queue(generation, change);
        append(generation, kept);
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
      const made = embeddings.filter((it): it is Embedded => it.vectors !== undefined);
      const append = await segments.prepare(space, vectorRows, made);
      await generations.write(space, (generation) => {
        const changed = (sql: string, revision: number): boolean =>
          db.run(`${sql} WHERE generation = ? AND revision = ?`, generation, revision).changes > 0;
        for (const { revision, vectors } of embeddings) {
          if (!vectors) changed("UPDATE unembedded SET failures = failures + 1", revision);
        }
        const awaited = made.filter(({ revision }) => changed("DELETE FROM unembedded", revision));
        append(generation, awaited);
      });
    },
  };
}

/** A segment may repeat rows that were folded in before they were packed. */
function applySegment(state: Loaded, packed: PackedChanges): void {
  const { revisions } = packed.columns;
  if (revisions.some((revision) => revision <= state.revision)) applyNew(state, unpackChanges(packed));
  else state.corpus.applyPacked(packed);
  state.revision = Math.max(state.revision, ...revisions);
}

function applyNew(state: Loaded, changes: SearchChange[]): void {
  for (const change of changes.filter(({ revision }) => revision > state.revision)) {
    state.corpus.apply(change);
    state.revision = change.revision;
  }
}
