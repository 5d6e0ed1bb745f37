import { expect, test } from "vitest";
import { emptyCluster, qdrantClient, withCluster } from "../support/cluster.ts";
import { SOON } from "../support/kafka.ts";
import { qdrantNodes } from "../support/qdrant-nodes.ts";
import { failure, listed, openEmbedded, recalled, trigramEmbedder } from "../support/stores.ts";

async function setUp() {
  const { options } = emptyCluster();
  const nodes = await qdrantNodes(options.qdrantUrl);
  const open = () => openEmbedded({ ...options, qdrantUrl: nodes.url, embedder: trigramEmbedder(), onWarning() {} });
  const { memory, ana } = await open();
  const { results } = await ana.rememberMany([{ text: "green tea" }, { text: "black tea" }]);
  await memory.catchUp();

  const qdrant = qdrantClient();
  const { name } = (await qdrant.getCollections()).collections.find(({ name }) => name.startsWith(options.namespace));
  const vectors = async () => (await qdrant.count(name, { filter: { must: [{ has_vector: "dense" }] } })).count;
  return { nodes, open, memory, ana, id: results[0].id, vectors, qdrant, namespace: options.namespace };
}

withCluster("Qdrant with three replicas", () => {
  test("with the first node lost, recalls, writes and erasures go on, and a write needs a quorum", async () => {
    const { nodes, ana, id, vectors } = await setUp();
    nodes.down.add(0);
    await ana.remember({ text: "mint tea" });
    expect(await ana.erase(id)).toEqual({ erased: 1, revision: 4, recordedAt: expect.any(String) });
    expect(await ana.recall("tea")).toMatchObject({ hits: { length: 2 }, degraded: [] });
    expect([await vectors(), nodes.writeConsistency]).toEqual([2, 2]);
  });

  test("updates that land and are reported as timed out are repeated, with no harm", async () => {
    const { nodes, ana } = await setUp();
    nodes.timeouts = 3;
    await ana.remember({ text: "mint tea" });
    expect(await ana.recall("tea")).toMatchObject({ hits: { length: 3 }, degraded: [] });
  });

  test("a checkpoint that is being updated is still seen, and a vector that is left out is reported", async () => {
    const { nodes, open, id } = await setUp();
    const { memory, ana } = await open();
    nodes.isUpdating = (payload) => payload.pointer || payload.id === id;
    expect((await memory.status()).spaces).toMatchObject([{ search: { lag: 0 } }]);
    expect((await ana.recall("greenn")).degraded).toMatchObject([{ lacks: "embeddings" }]);
  });

  test("a keyword match whose vector a replica does not have yet is reported", async () => {
    const { nodes, open, memory, ana, id } = await setUp();
    await ana.rememberMany(Array.from({ length: 200 }, (_, index) => ({ text: `xylophone orchestra ${index}` })));
    await memory.catchUp();
    const recall = async () => (await (await open()).ana.recall("xylophone orchestra green")).degraded;
    expect(await recall()).toEqual([]);
    nodes.isBehind = (payload) => payload.id === id;
    expect(await recall()).toMatchObject([{ lacks: "embeddings" }]);
  });

  test("while every node is down an erasure destroys the keys, and the index is purged when they return", async () => {
    const { nodes, ana, id, vectors } = await setUp();
    nodes.down = new Set([0, 1, 2]);
    expect(await ana.erase(id)).toMatchObject({ erased: 1, degraded: [{ lacks: "index" }] });
    expect([await listed(ana, { asOf: 2 }), await vectors()]).toEqual([["black tea"], 2]);
    nodes.down.clear();
    await expect.poll(vectors, SOON).toBe(1);
    expect(await recalled(ana, "tea", { asOf: 2 })).toEqual(["black tea"]);
  });

  test("a wrong key is not taken for an outage", async () => {
    const { nodes, ana } = await setUp();
    nodes.status = 401;
    await expect(ana.recall("tea")).rejects.toMatchObject(failure("unauthorized", "Qdrant at 127.0.0.1"));
  });

  test("an erasure blanks the words and vectors in a collection of the first release", async () => {
    const { ana, id, qdrant, namespace } = await setUp();
    const name = `${namespace}-search-1-old`;
    const dense = { size: 2, distance: "Cosine", multivector_config: { comparator: "max_sim" } };
    await qdrant.createCollection(name, { vectors: { dense }, sparse_vectors: { sparse: {} } });
    for (const field_name of ["space", "id"])
      await qdrant.createPayloadIndex(name, { field_name, field_schema: "keyword" });
    const vector = { dense: [[1, 0]], sparse: { indices: [1], values: [1] } };
    const points = [{ id: 1, vector, payload: { space: "ana", id, entry: { terms: ["green"] } } }];
    await qdrant.batchUpdate(name, { operations: [{ upsert: { points, update_mode: "upsert" } }] });

    await ana.erase(id);
    const should = [{ has_vector: "dense" }, { has_vector: "sparse" }];
    expect((await qdrant.count(name, { filter: { should } })).count).toBe(0);
    expect(JSON.stringify(await qdrant.retrieve(name, { ids: [1] }))).toMatch(/^(?!.*green).*"stamp"/);
  });
});
