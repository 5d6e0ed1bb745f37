import { join } from "node:path";
import type { Embedder } from "annalist";
import type { Peer } from "../speed/rig.ts";

/** Mem0 OSS on its built-in store, with `infer: false`, so that no language model is asked. */
export async function open(dir: string, embedder: Embedder): Promise<Peer> {
  Object.assign(process.env, { MEM0_TELEMETRY: "false", MEM0_DIR: dir });
  const { Memory } = await import("mem0ai/oss");
  // Mem0 embeds what it stores with this call too, so it cannot tell the embedder which is which.
  const embedQuery = async (text: string): Promise<number[]> =>
    Array.from((await embedder.embed([text], "passage"))[0]);
  const embedDocuments = (texts: string[]): Promise<number[][]> => Promise.all(texts.map(embedQuery));
  const invoke = (): Promise<never> => Promise.reject(new Error("no language model is to be called"));
  const memory = new Memory({
    embedder: { provider: "langchain", config: { model: { embedQuery, embedDocuments } } },
    llm: { provider: "langchain", config: { model: { invoke } } },
    vectorStore: { provider: "memory", config: { dimension: embedder.dimensions, dbPath: join(dir, "vectors.db") } },
    historyStore: { provider: "sqlite", config: { historyDbPath: join(dir, "history.db") } },
  });
  let added = 0;
  return {
    async add(texts) {
      for (const text of texts)
        await memory.add(text, { userId: "bench", infer: false, metadata: { position: added++ } });
    },
    searches: async () => ({
      Mem0: async (query) => (await memory.search(query, { filters: { user_id: "bench" }, topK: 10 })).results,
    }),
  };
}
