import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import {
  type AnnalistError,
  embeddedPassagesOf,
  inRuns,
  isUnavailable,
  type MemoryEvent,
  quantize,
} from "@annalist/core";
import { Deadline } from "../async/deadline.ts";
import { eventsAt } from "../log/read.ts";
import type { Embedder, Embedding, Purpose, SearchIndex } from "../ports/index.ts";
import type { ProjectionTarget } from "./projection.ts";

/** How many texts an embedder is given at once. Some servers take no more. */
const BATCH = 32;
/** While it is quick, this many batches are saved together. */
const BATCHES = 16;
const QUICK_MS = 50;

/** Calls an embedder, and checks its answer before any of it is stored or compared. */
export async function embedExactly(embedder: Embedder, texts: string[], purpose: Purpose): Promise<Float32Array[]> {
  const vectors = await embedder.embed(texts, purpose);
  const fits = (vector: Float32Array): boolean => vector?.length === embedder.dimensions && allFinite(vector);
  if (vectors?.length === texts.length && vectors.every(fits)) return vectors;
  throw new Error(
    `the embedder ${embedder.id} must return one vector of ${embedder.dimensions} finite numbers for each text`,
  );
}

function allFinite(vector: Float32Array): boolean {
  for (let i = 0; i < vector.length; i++) if (!Number.isFinite(vector[i])) return false;
  return true;
}

export async function embed(embedder: Embedder, texts: string[], purpose: Purpose): Promise<Int8Array[]> {
  const vectors: Float32Array[] = [];
  for (const batch of inRuns(texts, BATCH)) vectors.push(...(await embedExactly(embedder, batch, purpose)));
  return vectors.map(quantize);
}

/**
 * Embeds the entries that have no vector, until the embedder is down or a whole batch has failed for the second time.
 * A text that fails goes to the back of the queue: it holds no other up, and is tried again next time.
 */
export async function embedBacklog(target: ProjectionTarget<SearchIndex>): Promise<boolean> {
  const { ports, space, model: index, appended, closing } = target;
  const { embedder } = ports;
  let done = 0;
  let total = 0;
  while (embedder) {
    const waiting = await index.unembedded(space, BATCH * BATCHES);
    if (waiting.length === 0) break;
    if (done >= total) total = done + (await index.countUnembedded(space));

    const embeddings: Embedding[] = [];
    let outage: AnnalistError | undefined;
    let stuck = false;
    for (const until = performance.now() + QUICK_MS; waiting.length > 0 && !outage && !stuck; ) {
      const batch = waiting.splice(0, BATCH);
      const revisions = batch.map(({ revision }) => revision);
      const events = appended.find(space, batch) ?? (await eventsAt(ports, space, revisions));
      const outcome = await new Deadline(Infinity, closing).waitFor(embedEvents(embedder, events));
      if (!outcome || closing.aborted) return false;
      embeddings.push(...outcome.embeddings);
      outage = outcome.outage;
      stuck = outcome.embeddings.every(({ vectors }) => !vectors) && batch.every(({ failures }) => failures > 0);
      if (performance.now() > until) break;
    }
    await index.saveEmbeddings(space, embeddings);
    if (outage) throw outage;
    if (stuck) break;
    done += embeddings.filter(({ vectors }) => vectors).length;
    ports.progress({ task: `Embedding ${space}`, done: Math.min(done, total), total });
    await yieldToEventLoop();
  }
  return done > 0;
}

/** Tries the events together, then one by one. A server may fail on one text just as it does when down, so it takes two in a row to tell. */
async function embedEvents(
  embedder: Embedder,
  events: MemoryEvent[],
): Promise<{ embeddings: Embedding[]; outage?: AnnalistError }> {
  const attempt = async (some: MemoryEvent[]): Promise<Embedding[]> => {
    const passages = some.map(({ payload }) => payload?.content && embeddedPassagesOf(payload.content));
    const vectors = await embed(
      embedder,
      passages.flatMap((texts) => texts ?? []),
      "passage",
    );
    return some.map(({ id, revision }, index) => ({
      id,
      revision,
      vectors: passages[index] && vectors.splice(0, passages[index].length),
    }));
  };
  const embeddings = events.length > 1 ? await attempt(events).catch(() => []) : [];
  let outage: AnnalistError | undefined;
  for (const event of events.slice(embeddings.length)) {
    const before = outage;
    outage = undefined;
    try {
      embeddings.push(...(await attempt([event])));
    } catch (error) {
      embeddings.push({ id: event.id, revision: event.revision });
      if (isUnavailable(error)) outage = error;
    }
    if (before && outage) break;
  }
  return { embeddings, outage };
}
