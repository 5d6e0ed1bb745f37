import { setImmediate as breathe } from "node:timers/promises";
import { AnnalistError, embeddedTextOf, quantize } from "@annalist/core";
import { eventsAt } from "../chain.ts";
import type { Embedder, Embedding, Ports, SearchIndex } from "../ports.ts";
import { openEvents } from "../seal.ts";

const BATCH = 32;

/** Calls an embedder, and checks its answer before any of it is stored or compared. */
export async function embed(embedder: Embedder, texts: string[]): Promise<Int8Array[]> {
  const vectors = await embedder.embed(texts);
  const fits = (vector: Float32Array): boolean =>
    vector?.length === embedder.dimensions && vector.every(Number.isFinite);
  if (vectors?.length === texts.length && vectors.every(fits)) return vectors.map(quantize);
  throw new Error(
    `the embedder ${embedder.id} must return one vector of ${embedder.dimensions} finite numbers for each text`,
  );
}

/**
 * Embeds the entries that have no vector, until a whole batch has failed for the second time.
 * A text that fails goes to the back of the queue: it holds no other up, and is tried again next time.
 */
export async function embedBacklog(
  ports: Ports,
  space: string,
  index: SearchIndex,
  closing: AbortSignal,
): Promise<void> {
  const { embedder, log, keys } = ports;
  if (!embedder) return;
  const attempt = async (texts: string[]): Promise<(Int8Array | undefined)[]> => {
    try {
      return await embed(embedder, texts);
    } catch (error) {
      if (closing.aborted || (error instanceof AnnalistError && error.code === "unavailable")) throw error;
      const vectors: (Int8Array | undefined)[] = [];
      for (const text of texts) vectors.push(...(texts.length > 1 ? await attempt([text]) : [undefined]));
      return vectors;
    }
  };

  let [done, total] = [0, 0];
  for (
    let batch = await index.unembedded(space, BATCH);
    batch.length > 0;
    batch = await index.unembedded(space, BATCH)
  ) {
    if (done >= total) total = done + (await index.countUnembedded(space));
    const events = await openEvents(
      keys,
      space,
      await eventsAt(
        log,
        space,
        batch.map(({ revision }) => revision),
      ),
    );
    const texts = events.flatMap(({ payload }) => (payload?.content ? embeddedTextOf(payload.content) : []));
    const vectors = texts.length === 0 ? [] : await attempt(texts);
    const embeddings = events.map(
      ({ id, revision, payload }): Embedding => ({ id, revision, vector: payload?.content && vectors.shift() }),
    );
    closing.throwIfAborted();
    await index.saveEmbeddings(space, embeddings);

    const succeeded = embeddings.filter(({ vector }) => vector).length;
    if (succeeded === 0 && batch.every(({ failures }) => failures > 0)) return;
    done += succeeded;
    ports.progress({ task: `Embedding ${space}`, done: Math.min(done, total), total });
    await breathe();
  }
}
