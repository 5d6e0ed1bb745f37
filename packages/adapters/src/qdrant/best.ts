import type { Schemas } from "@qdrant/js-client-rest";
import { type Collection, EXACT } from "./collection.ts";
import type { Document } from "./points.ts";

/** A way to rank documents. Qdrant's score for `query` is never less than the exact one, but for rounding. */
export interface Measure {
  query: Schemas["Prefetch"];
  exact(document: Document): number;
}

/** Qdrant scores in single precision. */
const ROUNDING = 1e-5;

export const SCORED = {
  exclude: ["space", "generation", "entry.tags", "entry.equals", "entry.numbers"],
};

/**
 * The `depth` documents with the highest positive scores, out of `total`, with ties going to the later revision.
 * Qdrant proposes, and is asked for more until nothing that it has held back could be among them.
 */
export async function best(
  collection: Collection,
  { query, exact }: Measure,
  depth: number,
  total: number,
): Promise<Document[]> {
  const top = (found: { payload: Document }[]): { document: Document; score: number }[] =>
    [...new Map(found.map(({ payload }) => [payload.revision, payload])).values()]
      .map((document) => ({ document, score: exact(document) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score || b.document.revision - a.document.revision)
      .slice(0, depth);

  for (let limit = Math.ceil(1.5 * depth); ; limit *= 4) {
    const found = await collection.query<Document>({ ...query, limit, with_payload: SCORED });
    const bar = top(found)[depth - 1]?.score ?? 0;
    const margin = ROUNDING * Math.max(bar, 1);
    const heldBack = found[limit - 1]?.score ?? -Infinity;
    if (heldBack > bar + margin) continue;
    if (bar > 0 && heldBack >= bar - margin) {
      // Any number may tie for the last place, in an order of Qdrant's own, so the latest are asked for.
      const tied = await collection.query<Document>({
        prefetch: { ...query, ...EXACT, limit: total, score_threshold: bar - margin },
        query: { order_by: { key: "revision", direction: "desc" } },
        limit: limit + depth,
        with_payload: SCORED,
      });
      return top([...found, ...tied]).map(({ document }) => document);
    }
    return top(found).map(({ document }) => document);
  }
}
