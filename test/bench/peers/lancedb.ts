import { vectorOf } from "../sample.ts";
import type { Peer, Search } from "../speed/rig.ts";

// It would warn at each query that it adds its scores to the columns asked for.
process.env.LANCEDB_LOG = "error";
const { connect, Index, rerankers } = await import("@lancedb/lancedb");

const INDEXES = {
  exact: undefined,
  "IVF-PQ": () => Index.ivfPq({ distanceType: "cosine" }),
  "IVF-flat": () => Index.ivfFlat({ distanceType: "cosine" }),
  HNSW: () => Index.hnswSq({ distanceType: "cosine" }),
};

/** LanceDB's hybrid search, once for each kind of vector index. */
export async function open(dir: string): Promise<Peer> {
  const [db, fusion] = [await connect(dir), await rerankers.RRFReranker.create()];
  const rows: { text: string; vector: number[] }[] = [];
  return {
    async add(texts) {
      for (const text of texts) rows.push({ text, vector: Array.from(vectorOf(text)) });
    },
    async searches() {
      const searches: Record<string, Search> = {};
      for (const [name, index] of Object.entries(INDEXES)) {
        const table = await db.createTable(name, rows);
        await table.createIndex("text", { config: Index.fts() });
        if (index) await table.createIndex("vector", { config: index() });
        searches[`LanceDB ${name}`] = (query) =>
          table
            .query()
            .fullTextSearch(query)
            .nearestTo(vectorOf(query))
            .distanceType("cosine")
            .rerank(fusion)
            .select(["text"])
            .limit(10)
            .toArray();
      }
      return searches;
    },
  };
}
