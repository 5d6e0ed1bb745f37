import { byteLength, inRuns } from "@annalist/core";
import type { Embedding, KeyStore, SearchChange, SearchIndex } from "@annalist/engine";
import type { Schemas } from "@qdrant/js-client-rest";
import { Generations } from "../remote/generations.ts";
import { uuidOf } from "../remote/server.ts";
import { joinVectors } from "../stored.ts";
import { Collection, type Operation, type QdrantSettings, REQUEST_BYTES } from "./collection.ts";
import { anyOf, type Condition, is, ownedBy, visibleIn, within } from "./filters.ts";
import { find } from "./find.ts";
import { fold, type Tracked } from "./fold.ts";
import { pointersIn } from "./pointers.ts";
import { BLANK, type Document, sparse } from "./points.ts";

/** A place in the embedder's queue is the entry's revision, and this much more for each failure. */
const FAILURE = 2 ** 40;
const MOST_FAILURES = 1_000;
const QUEUED = within("queued", { gte: 0 });

export function openQdrant(settings: QdrantSettings, keys: KeyStore): SearchIndex {
  const collection = new Collection(settings);
  return indexOn({ collection, keys, embeds: settings.model !== undefined }, new Generations(pointersIn(collection)));
}

interface Parts {
  collection: Collection;
  keys: KeyStore;
  embeds: boolean;
}

function indexOn(parts: Parts, generations: Generations): SearchIndex {
  const { collection } = parts;
  return {
    checkpoint: (space) => generations.checkpoint(space),
    rebuild: (space, fill) => generations.rebuild(space, (draft) => fill(indexOn(parts, draft))),

    apply: (space, from, to, changes) =>
      generations.advance(space, from, to, async (generation) => {
        await write(parts, space, generation, from, changes);
        await purge(parts, space, changes);
      }),

    async search(space, search) {
      const { revision } = await generations.checkpoint(space);
      const result = await generations.using(space, (it) => find(collection, ownedBy(space, it), search));
      return { revision, ...result };
    },

    speakers: (space, scope) =>
      generations.using(space, async (generation) => [
        ...(
          await collection.tally<string>("entry.speaker", [...ownedBy(space, generation), ...visibleIn(scope)])
        ).keys(),
      ]),

    unembedded: (space, limit) =>
      generations.using(space, async (generation) => {
        const found = await collection.query<Required<Document>>({
          filter: { must: [...ownedBy(space, generation), QUEUED] },
          query: { order_by: "queued" },
          with_payload: ["id", "revision", "queued"],
          limit,
        });
        return found.map(({ payload: { id, revision, queued } }) => ({ id, revision, failures: failuresOf(queued) }));
      }),

    countUnembedded: (space) =>
      generations.using(space, (generation) => collection.count([...ownedBy(space, generation), QUEUED])),

    saveEmbeddings: (space, embeddings) =>
      generations.using(space, (generation) => save(collection, space, generation, embeddings)),
  };
}

async function write(
  { collection, embeds }: Parts,
  space: string,
  generation: number,
  from: number,
  changes: SearchChange[],
): Promise<void> {
  const ids = [...new Set(changes.flatMap(({ spans = [], used = [] }) => [...spans.map(({ id }) => id), ...used]))];
  const latest = [anyOf("id", ids), within("revision", { lte: from }), within("next", { gt: from })];
  const stored = await collection.query<Tracked>({
    filter: { must: [...ownedBy(space, generation), ...latest] },
    with_payload: ["id", "revision", "place", "phases", "entry.early"],
    limit: ids.length + 1,
  });
  const { added, changed, uses, blanks } = fold(
    stored.map(({ payload }) => payload),
    from,
    changes,
  );

  const pointOf = (payload: { revision: number; used?: string }, vector = {}): Schemas["PointStruct"] => ({
    id: uuidOf(space, generation, payload.revision, ...(payload.used ? [payload.used] : [])),
    payload: { space, generation, ...payload },
    vector,
  });
  const points = [
    ...added.map((document) => {
      const { terms, length } = document.entry;
      const payload = { ...document, queued: embeds ? document.revision : undefined };
      return pointOf(payload, { sparse: sparse(terms.map((term) => [term, length, 1])) });
    }),
    ...blanks.map((blank) => pointOf({ ...blank, ...BLANK })),
    ...uses.map((use) => pointOf(use)),
  ];
  await collection.update([
    ...[...inRuns(points, REQUEST_BYTES, byteLength)].map(
      (points): Operation => ({ upsert: { points, update_mode: "insert_only" } }),
    ),
    ...[...changed].map(({ revision, stamp, next, phases }) =>
      setPayload({ stamp, next, phases }, [
        { has_id: [uuidOf(space, generation, revision)] },
        within("stamp", { lt: stamp }),
      ]),
    ),
  ]);
}

/**
 * Terms and vectors are not sealed here, so a purge reaches every generation and every embedder's collection. It also
 * takes back what was just written if that has been erased meanwhile, by a process that could not see it yet.
 */
async function purge({ collection, keys }: Parts, space: string, changes: SearchChange[]): Promise<void> {
  const written = changes.filter(({ entry }) => entry).map(({ id }) => id);
  const ids = [
    ...changes.flatMap(({ purge = [] }) => (purge === "all" ? [] : purge)),
    ...[...(await keys.get(space, written))].filter(([, key]) => key === "erased").map(([id]) => id),
  ];
  const cleared = changes.findLast(({ purge }) => purge === "all");
  const should = [
    ...(ids.length > 0 ? [anyOf("id", ids)] : []),
    ...(cleared ? [within("revision", { lt: cleared.revision })] : []),
  ];
  if (should.length === 0) return;
  const must = [is("space", space), { should }];
  await collection.updateAll([
    setPayload(BLANK, must),
    { delete_vectors: { vector: ["dense", "sparse"], filter: { must } } },
  ]);
}

async function save(collection: Collection, space: string, generation: number, embeddings: Embedding[]): Promise<void> {
  const idOf = (revision: number): string => uuidOf(space, generation, revision);
  const ids = embeddings.map(({ revision }) => idOf(revision));
  const stored = await collection.retrieve<Document>(ids, ["revision", "queued"]);
  const queue = new Map(stored.map(({ revision, queued }) => [revision, queued]));
  const waiting = embeddings.filter(({ revision }) => queue.get(revision));
  const points = waiting.flatMap(({ revision, vectors }) =>
    vectors ? { id: idOf(revision), vector: { dense: vectors.map((vector) => [...vector]) } } : [],
  );
  // The vectors come first, so that a crash between the two leaves the entry in the queue.
  await collection.update([
    ...[...inRuns(points, REQUEST_BYTES, byteLength)].map(
      (points): Operation => ({ update_vectors: { points, update_filter: { must: [QUEUED] } } }),
    ),
    ...waiting.map(({ revision, vectors }) => {
      const failures = Math.min(failuresOf(queue.get(revision) ?? 0) + 1, MOST_FAILURES);
      const payload = vectors
        ? { queued: null, embedding: joinVectors(vectors).toString("base64") }
        : { queued: failures * FAILURE + revision };
      return setPayload(payload, [{ has_id: [idOf(revision)] }, QUEUED]);
    }),
  ]);
}

function failuresOf(queued: number): number {
  return Math.floor(queued / FAILURE);
}

function setPayload(payload: Record<string, unknown>, must: Condition[]): Operation {
  return { set_payload: { payload, filter: { must } } };
}
