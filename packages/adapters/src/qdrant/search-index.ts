import { byteLength, inRuns } from "@annalist/core";
import {
  type ChainPosition,
  type KeyStore,
  type SearchIndex,
  type SearchView,
  SingleFlight,
  scan,
  turnUpdatesOf,
} from "@annalist/engine";
import type { CorpusCache } from "../journal/corpus-cache.ts";
import { Generations } from "../remote/generations.ts";
import { type Collection, type Operation, REQUEST_BYTES } from "./collection.ts";
import { type Condition, type Owner, ownedBy, within } from "./filters.ts";
import { emptyCorpus, foldUpTo, JournalGap, journalPoints, type Loaded } from "./journal.ts";
import { pointersIn } from "./pointers.ts";
import { countUnembedded, searchLoaded } from "./search.ts";
import { failuresOf, IS_QUEUED, purgeVectors, queuedPoints, saveVectors, type VectorPayload } from "./vectors.ts";

export function searchIndex(
  collection: Collection,
  keys: KeyStore,
  settings: { model?: unknown; cache: CorpusCache },
  generations = new Generations(pointersIn(collection)),
): SearchIndex {
  const { model } = settings;
  const cache = settings.cache.shelf<Loaded>();
  const loading = new SingleFlight<{ loaded: Loaded; checkpoint: ChainPosition }>();

  /** Folds in what any process has written since the last time. */
  async function load(space: string): Promise<{ loaded: Loaded; checkpoint: ChainPosition }> {
    const pointer = await generations.pointer(space);
    const { generation, revision, hash } = pointer;
    const cached = cache.get(space);
    const loaded = cached?.generation === generation && revision > 0 ? cached : emptyCorpus({ space, generation });
    try {
      await foldUpTo(collection, keys, loaded, pointer);
    } catch (error) {
      const isReplaced = error instanceof JournalGap && (await generations.pointer(space)).generation !== generation;
      if (isReplaced) return load(space);
      throw error;
    }
    cache.set(space, loaded);
    return { loaded, checkpoint: { revision, hash } };
  }

  async function hasBacklog(loaded: Loaded): Promise<boolean> {
    const { corpus, revision, embeddedUpTo } = loaded;
    const recent = [within("revision", { gt: embeddedUpTo, lte: revision })];
    if ((await countUnembedded(collection, loaded, corpus.countAfter(embeddedUpTo), recent)) !== 0) return true;
    loaded.embeddedUpTo = revision;
    return false;
  }

  async function open(space: string, head?: ChainPosition): Promise<SearchView> {
    const cached = cache.get(space);
    const { loaded, checkpoint } =
      cached && head?.hash === cached.hash
        ? { loaded: cached, checkpoint: head }
        : await loading.run(space, () => load(space));
    return {
      checkpoint,
      hasBacklog: model !== undefined && (await hasBacklog(loaded)),
      hasRelations: loaded.corpus.hasRelations,
      isForeignAt: (revision) => loaded.corpus.language.isForeignAt(revision),
      speakers: (scope) => loaded.corpus.speakers(scope),
      updates: (scope, ids) => turnUpdatesOf(loaded.corpus, scope, ids),
      async search(search) {
        if (!model) return { revision: loaded.revision, ...scan(loaded.corpus, search) };
        const result = await searchLoaded(collection, loaded, search);
        // It has gained vectors, and so takes more of the budget.
        if (cache.get(space) === loaded) cache.set(space, loaded);
        return result ?? (await open(space)).search(search);
      },
    };
  }

  /** An entry past the checkpoint may not have reached every replica yet. */
  async function queueOf(space: string): Promise<Condition[]> {
    const { generation, revision } = await generations.pointer(space);
    return [...ownedBy({ space, generation }), IS_QUEUED, within("revision", { lte: revision })];
  }

  return {
    isRemote: true,
    open,
    checkpoint: (space) => generations.checkpoint(space),
    rebuild: (space, fill) =>
      generations.rebuild(space, (draft) => fill(searchIndex(collection, keys, settings, draft))),

    apply: (space, from, to, changes) =>
      generations.advance(space, from, to, async (generation) => {
        const owner: Owner = { space, generation };
        const journal = await journalPoints(keys, owner, from, to.revision, changes);
        const runs = inRuns([...journal, ...(model ? queuedPoints(owner, changes) : [])], REQUEST_BYTES, byteLength);
        await collection.update(
          [...runs].map((points): Operation => ({ upsert: { points, update_mode: "insert_only" } })),
        );
        await purgeVectors(collection, space, changes);
      }),

    async unembedded(space, limit) {
      const query = { filter: { must: await queueOf(space) }, query: { order_by: "state" }, limit };
      // A quorum would leave out an entry whose vectors reached only some replicas, and it would never be mended.
      const found = await collection.query<VectorPayload>(query, 1);
      return found.map(({ payload }) => ({
        id: payload.id,
        revision: payload.revision,
        failures: failuresOf(payload),
      }));
    },

    countUnembedded: async (space) => collection.count(await queueOf(space), 1),

    async saveEmbeddings(space, embeddings) {
      const { generation } = await generations.pointer(space);
      await saveVectors(collection, { space, generation }, embeddings);
    },
  };
}
