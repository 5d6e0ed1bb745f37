import { type Degraded, type Hit, messageOf, type Output, queryTermsOf, type Request, rank } from "@annalist/core";
import { embed } from "../project/embeddings.ts";
import { presentRows } from "./memories.ts";
import { Patience } from "./patience.ts";
import { jointSnapshotOf, momentOf, type Reader, revisionIn } from "./snapshot.ts";

/** How many candidates each of keywords and similarity contributes, at the least. */
const DEPTH = 100;

export async function recall(reader: Reader, named: string[], request: Request<"recall">): Promise<Output<"recall">> {
  const { query, limit, asOf, validAt, ...filter } = request;
  const spaces = [...new Set(named)];
  const snapshot = await jointSnapshotOf(reader, spaces, asOf);
  const moment = momentOf(snapshot, validAt);
  const { vector, degraded } = await prepare(reader, spaces, query);

  const search = { moment, filter, terms: queryTermsOf(query), vector, depth: Math.max(DEPTH, limit) };
  const findings = await Promise.all(
    spaces.map((space) => reader.search.search(space, { ...search, revision: revisionIn(snapshot, space) })),
  );
  const unembedded = findings.reduce((sum, { unembedded }) => sum + unembedded, 0);
  if (vector && unembedded > 0) {
    degraded.push({
      lacks: "embeddings",
      message: `Memories with no embedding yet, found by keywords alone: ${unembedded}.`,
    });
  }

  const ranked = rank(findings).slice(0, limit);
  const memories = await Promise.all(
    spaces.map(async (space, source) => {
      const ids = ranked.filter((it) => it.source === source).map(({ id }) => id);
      const rows = await reader.memories.find(space, { revision: revisionIn(snapshot, space), ids, moment });
      return new Map((await presentRows(reader, space, rows, snapshot)).map((memory) => [memory.id, memory]));
    }),
  );
  const hits = ranked.flatMap(({ source, id, score, why }): Hit | [] => {
    const memory = memories[source]?.get(id);
    return memory ? { memory, score, why } : [];
  });
  return { hits, snapshot, degraded };
}

/** Embeds the query and lets the index catch up, noting what is not ready in time. */
async function prepare(
  reader: Reader,
  spaces: string[],
  query: string,
): Promise<{ vector?: Int8Array; degraded: Degraded }> {
  const { projectors, embedder, waitMs } = reader;
  const patience = new Patience(waitMs, reader.closing);
  let trouble = `the embedder took more than ${waitMs} ms`;
  const [indexed, vectors] = await Promise.all([
    patience.waitFor(Promise.all(spaces.map(projectors.search))),
    embedder &&
      patience.waitFor(embed(embedder, [query])).catch((error): undefined => {
        trouble = messageOf(error);
      }),
  ]);

  const degraded: Degraded = [];
  if (!indexed)
    degraded.push({
      lacks: "index",
      message: "The search index is still catching up, so recent changes may be missing.",
    });
  if (embedder && !vectors) degraded.push({ lacks: "embeddings", message: `Searched by keywords alone: ${trouble}` });
  // Whatever this fails to embed is counted by the search, and reported from there.
  if (vectors) await patience.waitFor(Promise.allSettled(spaces.map(projectors.embeddings)));
  return { vector: vectors?.[0], degraded };
}
