import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECTION_VERSIONS } from "@annalist/engine";
import { EventStoreDBClient } from "@eventstore/db-client";
import fc from "fast-check";
import { MongoClient } from "mongodb";
import { expect, test } from "vitest";
import { decodeClear } from "../../packages/adapters/src/eventstore/codec.ts";
import { requestsAmong } from "../bench/speed/requests.ts";
import { answersOf } from "../golden/answers.ts";
import { expectNoTrace, NAME, plant } from "../laws/planted-names.ts";
import { backends } from "../support/backends.ts";
import { emptyCluster, qdrantClient, withCluster } from "../support/cluster.ts";
import {
  archiveOf,
  collect,
  DAY,
  openEmbedded,
  recalled,
  stillClock,
  storeOn,
  trigramEmbedder,
} from "../support/stores.ts";

const golden = (name) => join(import.meta.dirname, "../golden/v1", name);
const WORDS = "red green apple pear tea walk dog park rain paint swim read".split(" ");

/** More turns than a search has candidates, in so few words that many tie. */
async function converse(ana, clock) {
  const sentence = fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 6 }).map((words) => words.join(" "));
  const texts = fc.sample(sentence, { seed: 5, numRuns: 700, unbiased: true });
  for (let day = 0; texts.length > 0; day++, clock.now += DAY) {
    const messages = texts.splice(0, 69).map((text, n) => ({ text, speaker: n % 2 ? "Ana" : "Bo", metadata: { n } }));
    const ids = (await ana.observe({ session: `s${day % 3}`, messages })).results.map(({ id }) => id);
    const reply = messages.map(({ text }) => `${text}.`.repeat(2)).join(" ");
    await ana.observe({ session: `s${day % 3}`, messages: [{ role: "assistant", text: reply }] });
    await ana.remember({
      key: "pet",
      text: `has a ${WORDS[day]} dog`,
      relation: { subject: "Ana", predicate: "has", object: "Rex" },
    });
    await ana.revise(ids[1], { text: "red red red apple?" });
    await ana.forget(ids[3]);
    await ana.erase(ids[5]);
    await ana.markUsed([ids[1], ids[7]]);
  }
  await ana.rememberMany(Array.from({ length: 400 }, (_, n) => ({ text: "same words", metadata: { n } })));
}

async function readsOf(ana) {
  const answers = [];
  const queries = [
    "red apple",
    "what did Ana paint on January 3?",
    "what happened since January 2?",
    "same words",
    "Rex",
  ];
  for (const asOf of [undefined, 300]) {
    answers.push(
      await ana.list({ asOf, limit: 2_000 }),
      await ana.profile({ asOf }),
      await ana.history({ key: "pet" }, { asOf }),
    );
    for (const options of [{}, { mode: "keyword" }, { metadata: { n: { gte: 10 } }, session: "s1" }]) {
      for (const query of queries) answers.push(await ana.recall(query, { asOf, limit: 100, ...options }));
    }
  }
  return [...answers, await ana.context("what did you paint?", { session: "s1" })];
}

/** All that the servers give out of a store, with bytes as text and the log's clear parts decompressed. */
async function dumpOf({ namespace, logUrl, mongoUrl }) {
  const isOurs = ({ name }) => name.startsWith(namespace);
  const [mongo, qdrant, log] = [new MongoClient(mongoUrl), qdrantClient(), EventStoreDBClient.connectionString(logUrl)];
  const found = [];
  for (const { name } of (await mongo.db("annalist").listCollections().toArray()).filter(isOurs)) {
    found.push(await mongo.db("annalist").collection(name).find({}, { promoteBuffers: true }).toArray());
  }
  for (const { name } of (await qdrant.getCollections()).collections.filter(isOurs)) {
    found.push(await qdrant.queryBatch(name, { searches: [{ limit: 999, with_payload: true }] }));
  }
  for await (const { event: entry } of log.readStream(`${namespace}.spaces`)) {
    const { space } = entry.data;
    for await (const { event } of log.readStream(`${namespace}-${space}`)) {
      found.push(event.streamId, decodeClear(space, event.metadata), Buffer.from(event.data));
    }
  }
  await Promise.all([mongo.close(), log.dispose()]);
  return JSON.stringify(found, (_, it) => (it?.type === "Buffer" ? Buffer.from(it.data).toString("latin1") : it));
}

withCluster("the cluster beside the embedded store", () => {
  test("the same log gives the same memories, history, profile, hits and scores", async () => {
    const wiring = { clock: stillClock(), embedder: trigramEmbedder(), waitMs: Infinity };
    const embedded = await openEmbedded(wiring);
    await converse(embedded.ana, wiring.clock);
    const { options, dropReadModels } = emptyCluster();
    const cluster = await openEmbedded({ ...wiring, ...options });
    await cluster.memory.import(embedded.memory.export());
    const expected = await readsOf(embedded.ana);
    expect(await readsOf(cluster.ana)).toEqual(expected);
    expect(await archiveOf(cluster.memory)).toBe(await archiveOf(embedded.memory));

    await dropReadModels();
    const reopened = await openEmbedded({ ...wiring, ...options });
    expect(await reopened.ana.recall("red apple", { limit: 100 })).toEqual(expected[3]);
  });

  test.each(["logUrl", "mongoUrl", "qdrantUrl"])(
    "%s alone mixes with the folder, and gives the golden answers",
    async (name) => {
      const { options } = emptyCluster();
      const { memory } = await openEmbedded({ namespace: options.namespace, [name]: options[name] });
      await memory.import(golden("archive.jsonl"));
      expect(await answersOf(memory)).toEqual(JSON.parse(readFileSync(golden("answers.json"), "utf8")));
      expect(await recalled(memory.space("acme:user:ana"), "lives")).toHaveLength(1);
    },
  );

  test("no embedder's collection has a memory's words, nor its vectors once an erasure returns", async () => {
    const { options } = emptyCluster();
    const { ana } = await openEmbedded({ ...options, embedder: trigramEmbedder("first") });
    const { id } = await ana.remember({ text: "zebra", speaker: "Zebra", tags: ["zebra"] });
    await ana.remember({ text: "tea" });
    const other = await openEmbedded({ ...options, embedder: trigramEmbedder("second") });
    for (const space of [ana, other.ana]) await space.recall("zebra");

    const qdrant = qdrantClient();
    const names = (await qdrant.getCollections()).collections
      .map(({ name }) => name)
      .filter((name) => name.startsWith(options.namespace));
    const held = (name) =>
      Promise.all([
        qdrant
          .queryBatch(name, { searches: [{ limit: 99, with_payload: true }] })
          .then((it) => /zebra/i.test(JSON.stringify(it))),
        qdrant.count(name, { filter: { must: [{ has_vector: "dense" }] } }).then(({ count }) => count),
        qdrant
          .queryBatch(name, { searches: [{ limit: 99, with_payload: ["embedding"] }] })
          .then(([{ points }]) => points.filter(({ payload }) => payload.embedding).length),
      ]);
    expect(await Promise.all(names.map(held))).toEqual(Array(2).fill([false, 2, 2]));
    await ana.erase(id);
    expect(await Promise.all(names.map(held))).toEqual(Array(2).fill([false, 1, 1]));
    await other.ana.eraseAll();
    expect(await Promise.all(names.map(held))).toEqual(Array(2).fill([false, 0, 0]));
  });

  test("after eraseAll, no server has a name", async () => {
    const { options } = emptyCluster();
    const { memory } = await openEmbedded({ ...options, embedder: trigramEmbedder() });
    await plant(memory);
    expect(await dumpOf(options)).toContain(NAME);
    await memory.eraseAll({ prefix: NAME });
    expectNoTrace(await dumpOf(options));
  });

  test("an erasure also reaches what an earlier version of each projection stored", async () => {
    const connect = backends[1].create();
    const old = await storeOn(connect);
    const { id } = await old.ana.remember({ text: "zebra" });
    const [{ stream }] = await collect(old.ana.events());
    await old.memory.close();
    const versions = Object.fromEntries(Object.entries(PROJECTION_VERSIONS).map(([name, it]) => [name, it + 1]));
    const { memories } = await connect();
    const query = {
      revision: 1,
      moment: { at: Date.now() },
      filter: {},
      terms: ["zebra"],
      periods: [],
      ids: [],
      depth: 9,
    };
    const held = async () => [
      (await memories.find(stream, { revision: 1 })).length,
      (await (await (await connect()).search.open(stream)).search(query)).candidates.length,
    ];
    expect(await held()).toEqual([1, 1]);
    await (await storeOn((model) => connect(model, versions))).ana.erase(id);
    expect(await held()).toEqual([0, 0]);
  });

  test("a recall and a write each take a few requests", async () => {
    expect(await requestsAmong(300, emptyCluster().options)).toMatchObject({
      "A recall": { EventStoreDB: 1, MongoDB: 5, Qdrant: 2 },
      "A write": { EventStoreDB: 2, MongoDB: 4, Qdrant: 0 },
    });
  });

  test("the longest text fits Qdrant's limits with a wide embedder, and its last passage is found", async () => {
    const { ana } = await openEmbedded({
      ...emptyCluster().options,
      embedder: trigramEmbedder("wide", 4096),
      waitMs: Infinity,
    });
    await ana.remember({ text: `${`${"猫".repeat(400)}\n\n`.repeat(240)}${"marmalade ".repeat(300)}` });
    const { hits, degraded } = await ana.recall("marmaladd");
    expect([degraded, hits[0].passage.start > 90_000]).toEqual([[], true]);
  });

  test("the largest batch fits EventStoreDB's default limit, as do many large commands at once", async () => {
    const { memory } = await openEmbedded(emptyCluster().options);
    const space = memory.space(`acme:${"x".repeat(200)}`);
    const text = (length) => ({ text: randomBytes(length / 2).toString("hex") });
    const batch = Array.from({ length: 1_000 }, () => text(460));
    expect((await space.rememberMany(batch, { idempotencyKey: "k", actor: "support-bot" })).revision).toBe(1_000);
    await Promise.all(Array.from({ length: 15 }, () => space.remember(text(100_000))));
    expect(await space.verify()).toMatchObject({ ok: true, revision: 1_015 });
  });
});
