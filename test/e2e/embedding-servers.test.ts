import { once } from "node:events";
import { openAiEmbedder } from "@annalist/adapters";
import { describe, expect, test } from "vitest";
import { setVariables } from "../support/hub.ts";
import { embeddingServers, embeddings, FULL_LENGTH, modelServer, refusal } from "../support/model-servers.ts";
import { serve } from "../support/processes.ts";
import { failure, openEmbedded, recalled } from "../support/stores.ts";

async function open(rule, dimensions = FULL_LENGTH) {
  const { endpoint, requests } = await modelServer(rule);
  const embedder = openAiEmbedder({ ...endpoint, dimensions });
  return { requests, embed: async (...texts) => (await embedder.embed(texts)).map((vector) => [...vector]) };
}

test.each(Object.keys(embeddingServers))("a stand-in for %s embeds, and soon in one request", async (name) => {
  const { embed, requests } = await open(embeddingServers[name]);
  expect(await embed("dog", "tea")).toEqual([
    [1, 0, 0, 0],
    [0, 1, 0, 0],
  ]);
  requests.length = 0;
  await embed("tea");
  expect(requests).toHaveLength(1);
});

test.each(["OpenAI's text-embedding-3", "Gemini", "Mistral", "Ollama"])(
  "a stand-in for %s gives shorter vectors",
  async (name) => {
    const { embed } = await open(embeddingServers[name], 2);
    expect([await embed("dog"), await embed("tea")]).toEqual([[[1, 0]], [[0, 1]]]);
  },
);

test.each([
  ["ignores", embeddingServers["llama.cpp"]],
  ["refuses", ({ model, input, ...more }) => (Object.keys(more).length ? refusal(400, "No") : embeddings(input))],
])("a server that %s the wish for shorter vectors is reported with its own length", async (_, rule) => {
  const { embed } = await open(rule, 2);
  await expect(embed("tea")).rejects.toThrow("returns 4 dimensions, but 2 are configured");
});

test.each([
  [200, "did not answer with JSON"],
  [429, "answered 429"],
  [500, "answered 500"],
  [502, "answered 502"],
])("a web page with the status %i is an outage", async (status, message) => {
  const url = await serve((_, response) => response.writeHead(status).end("<html>"));
  const embedder = openAiEmbedder({ url, model: "m", dimensions: 2 });
  await expect(embedder.embed(["tea"])).rejects.toMatchObject(failure("unavailable", message));
});

test("closing the embedder hangs up on its requests, and sends no more", async () => {
  const hangUps = [];
  const url = await serve((_, response) => hangUps.push(once(response, "close")));
  const embedder = openAiEmbedder({ url, model: "m", dimensions: 2 });
  const embed = () => embedder.embed(["tea"]).catch((error) => error);
  const waiting = Array.from({ length: 12 }, embed);
  await expect.poll(() => hangUps.length, { timeout: 30_000 }).toBe(12);
  await embedder.close();
  expect(await Promise.all([...waiting, embed()])).toMatchObject(Array(13).fill(failure("unavailable", "closed")));
  expect(await Promise.all(hangUps)).toHaveLength(12);
});

test("one bad text is not taken for a refusal of dimensions", async () => {
  const rule = ({ input, dimensions }) => (input[0] === "bad" ? refusal(400, "No") : embeddings(input, dimensions));
  const { embed } = await open(rule, 2);
  await expect(embed("bad")).rejects.toThrow("refused the text with 400");
  expect(await embed("dog")).toEqual([[1, 0]]);
});

test("vectors with no index at all keep their order", async () => {
  const { embed } = await open(
    ({ input }) => ({ data: embeddings(input, 2).data.map(({ embedding }) => ({ embedding })) }),
    2,
  );
  expect(await embed("tea", "dog")).toEqual([
    [0, 1],
    [1, 0],
  ]);
});

describe("an endpoint's settings", () => {
  const settings = { queryPrefix: "query: ", passagePrefix: "passage: ", minSimilarity: 0.9 };
  // The cosine between the query and the passage is 0.6.
  const rule = ({ input }) => ({ data: input.map((text) => ({ embedding: /dog/.test(text) ? [1, 0] : [0.6, 0.8] })) });

  test.each(["options", "variables"])("given as %s, they apply", async (way) => {
    const { endpoint, requests } = await modelServer(rule);
    if (way === "variables") {
      setVariables({
        ANNALIST_EMBEDDER_URL: endpoint.url,
        ANNALIST_EMBEDDER_MODEL: endpoint.model,
        ANNALIST_EMBEDDER_DIMENSIONS: "2",
        ANNALIST_MODEL_QUERY_PREFIX: "query: ",
        ANNALIST_MODEL_PASSAGE_PREFIX: "passage: ",
        ANNALIST_MODEL_MIN_SIMILARITY: "0.9",
      });
    }
    const embedder = way === "options" ? { ...endpoint, dimensions: 2, ...settings } : undefined;
    const { ana } = await openEmbedded({ embedder });
    await ana.remember({ text: "Has a beagle" });
    expect(await recalled(ana, "dog")).toEqual([]);
    expect(await recalled(ana, "dog", { minSimilarity: 0.2 })).toEqual(["Has a beagle"]);
    expect(new Set(requests.flatMap(({ input }) => input))).toEqual(new Set(["passage: Has a beagle", "query: dog"]));
  });

  test("each pair of prefixes names another index, and an endpoint without them keeps its own", async () => {
    const { endpoint } = await modelServer(rule);
    const idOf = (more) => openAiEmbedder({ ...endpoint, dimensions: 2, ...more }).id;
    expect([{}, { queryPrefix: "", minSimilarity: 0.5 }].map(idOf)).toEqual(["openai:m", "openai:m"]);
    expect(new Set([{}, { queryPrefix: "a" }, { passagePrefix: "a" }, settings].map(idOf)).size).toBe(4);
  });

  test("another length of vector gets another index", async () => {
    const { endpoint } = await modelServer(embeddingServers.Ollama);
    const { memory, ana, dir } = await openEmbedded({ embedder: { ...endpoint, dimensions: 4 } });
    await ana.rememberMany([{ text: "Has a beagle" }, { text: "Likes tea" }]);
    await memory.catchUp();
    await memory.close();
    const shorter = await openEmbedded({ dir, embedder: { ...endpoint, dimensions: 2 } });
    expect(await recalled(shorter.ana, "dog")).toEqual(["Has a beagle"]);
    expect((await shorter.memory.status()).embedder).toBe("openai:m");
  });
});
