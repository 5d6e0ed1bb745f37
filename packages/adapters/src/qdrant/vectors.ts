import { hash } from "node:crypto";
import { NEVER } from "@annalist/core";
import type { Embedding, SearchChange } from "@annalist/engine";
import type { Schemas } from "@qdrant/js-client-rest";
import { uuidOf } from "../remote/server.ts";
import { joinVectors } from "../stored.ts";
import type { Collection, Operation } from "./collection.ts";
import { anyOf, type Condition, is, type Owner, within } from "./filters.ts";
import { multivectorOf } from "./multivector.ts";

// Each entry has a point for its vectors. The point's state only rises, from queued through embedded to purged, and an
// update applies only if it raises it. So replicas agree in any order, and no late write brings an erased vector back.

export interface VectorPayload extends Owner {
  id: string;
  revision: number;
  state: number;
  /** The exact bytes of its vectors in base64, since Qdrant keeps only their direction, in floats. */
  embedding?: string;
}

/** While it is queued, the state is the entry's revision and this much more for each failure. */
const FAILURE = 2 ** 40;
const MOST_FAILURES = 1_000;
/** Then it is this and a digest of the bytes, which decides between two processes whose models differ slightly. */
const EMBEDDED = 2 ** 51;
/** Or this and the digest, if the vectors are too many for a multivector and are only in the payload. */
const OVERSIZED = EMBEDDED + 2 ** 50;
const PURGED = 2 ** 52;

export const IS_QUEUED = within("state", { lt: EMBEDDED });
export const IS_EMBEDDED = within("state", { gte: EMBEDDED, lt: PURGED });
export const IS_OVERSIZED = within("state", { gte: OVERSIZED, lt: PURGED });

export function vectorId({ space, generation }: Owner, revision: number): string {
  return uuidOf(space, generation, revision, "vectors");
}

export function failuresOf({ state }: VectorPayload): number {
  return Math.floor(state / FAILURE);
}

/** Content that was erased before it could be read gets a point too, so that its purge leaves a mark. */
export function queuedPoints(owner: Owner, changes: SearchChange[]): Schemas["PointStruct"][] {
  return changes
    .filter(({ entry, purge, spans }) => entry || (purge && spans))
    .map(({ id, revision }) => pointOf({ ...owner, id, revision, state: revision }));
}

export async function saveVectors(collection: Collection, owner: Owner, embeddings: Embedding[]): Promise<void> {
  const stored = await collection.retrieve<VectorPayload>(embeddings.map(({ revision }) => vectorId(owner, revision)));
  const byRevision = new Map(stored.map((payload) => [payload.revision, payload]));
  const operations = embeddings.flatMap(({ revision, vectors }): Operation | [] => {
    const payload = byRevision.get(revision);
    if (!payload || payload.state >= EMBEDDED) return [];
    if (!vectors)
      return failuresOf(payload) < MOST_FAILURES ? raise({ ...payload, state: payload.state + FAILURE }) : [];
    const bytes = joinVectors(vectors);
    const dense = multivectorOf(vectors);
    const state = (dense ? EMBEDDED : OVERSIZED) + hash("sha256", bytes, "buffer").readUInt32LE();
    return raise({ ...payload, state, embedding: bytes.toString("base64") }, dense && { dense });
  });
  await collection.update(operations);
}

/** Vectors cannot be sealed, so a purge reaches every generation, in the collection of every embedder and version. */
export async function purgeVectors(collection: Collection, space: string, changes: SearchChange[]): Promise<void> {
  const ids = changes.flatMap(({ purge = [] }) => (purge === "all" ? [] : purge));
  const cleared = changes.findLast(({ purge }) => purge === "all");
  const should = [
    ...(ids.length > 0 ? [anyOf("id", ids)] : []),
    ...(cleared ? [within("revision", { lt: cleared.revision })] : []),
  ];
  if (should.length === 0) return;
  const erased = [is("space", space), { should }];
  await collection.updateAll((version) =>
    version === 1
      ? blank(erased, BLANK_OF_VERSION_1, ["dense", "sparse"])
      : blank([...erased, within("state", { lte: PURGED })], { state: PURGED, embedding: null }, ["dense"]),
  );
}

/** Version 1 of the collection kept a memory's words and vectors in one point, unsealed, and reads this as a purged one. */
const BLANK_OF_VERSION_1 = {
  stamp: NEVER,
  next: 0,
  phases: [],
  entry: null,
  joins: null,
  queued: null,
  embedding: null,
};

function blank(must: Condition[], payload: Record<string, unknown>, vector: string[]): Operation[] {
  return [{ set_payload: { payload, filter: { must } } }, { delete_vectors: { vector, filter: { must } } }];
}

/** It never makes a point, since one that a rebuild has swept would be out of every purge that had passed. */
function raise(payload: VectorPayload, vector = {}): Operation {
  const update_filter = { must: [within("state", { lt: payload.state })] };
  return { upsert: { points: [pointOf(payload, vector)], update_mode: "update_only", update_filter } };
}

function pointOf(payload: VectorPayload, vector = {}): Schemas["PointStruct"] {
  return { id: vectorId(payload, payload.revision), payload: { ...payload }, vector };
}
