// The embedded index keeps its journal in rows or in segments, by the size of each write. No search may show which.

import { randomBytes } from "node:crypto";
import { ALWAYS, NEVER } from "@annalist/core";
import { Corpus, scan } from "@annalist/engine";
import { expect, test } from "vitest";
import { randomFrom } from "../bench/sample.ts";
import { backends } from "../support/backends.ts";
import { link } from "./read-model.ts";

const MODEL = { id: "model", dimensions: 5 };
const TERMS = ["a", "ab", "дом", "домой", "😀", "x".repeat(200), ...Array.from({ length: 300 }, (_, i) => `t${i}`)];

function journalOf(seed) {
  const random = randomFrom(seed);
  const pick = (items) => items[Math.floor(random() ** 2 * items.length)];
  const some = (most, make) => Array.from({ length: Math.floor(random() * (most + 1)) }, make);
  const span = (id) => ({ id, from: pick([0, 20, 90]), to: pick([NEVER, NEVER, 40]), expires: pick([NEVER, ALWAYS]) });
  const vector = () => Int8Array.from({ length: MODEL.dimensions }, () => random() * 254 - 127);
  const entry = () => ({
    terms: some(9, () => pick(TERMS)),
    foreignness: pick([-1, 3]),
    ...pick([
      { kind: "semantic", early: false, tags: pick([undefined, ["t"]]) },
      { kind: "episodic", early: true, session: pick(["s", "r"]), speaker: pick(["Ana", "Bo"]) },
    ]),
  });
  const ids = [];
  let revision = 0;
  function change() {
    revision += pick([1, 1, 2]);
    const [id, old] = [`m${revision}`, ids[Math.floor(random() * ids.length)]];
    if (!old || random() < 0.8) return ids.push(id) && { revision, id, entry: entry(), spans: [span(id)] };
    return pick([
      { revision, id: old, entry: entry(), spans: [span(old)] },
      { revision, id: old, spans: [span(old)] },
      { revision, id, used: [old] },
      { revision, id: old, entry: null, spans: [span(old)] },
    ]);
  }
  return {
    changes: (count) => Array.from({ length: count }, change),
    erasure: () => ({ revision: ++revision, id: "e", purge: [...ids.splice(0, 1), ...ids.splice(-3, 2)] }),
    vectors: () => [vector(), ...some(1, vector)],
    search: () => ({
      revision: pick([revision, Math.floor(random() * revision)]),
      moment: { at: 50 },
      filter: pick([{}, { tags: ["t"] }, { session: "s" }]),
      terms: [pick(TERMS), pick(TERMS), "дома"],
      vector: vector(),
      periods: [],
      ids: [],
      depth: 20,
    }),
  };
}

const inOrder = ({ candidates, statistics, unembedded }) => [
  candidates.toSorted((a, b) => a.revision - b.revision),
  statistics,
  unembedded,
];

async function open() {
  const connect = backends[0].create();
  const { keys, search: index } = await connect(MODEL);
  const addKeys = (changes) => keys.add("a", new Map(changes.map(({ id }) => [id, randomBytes(32)])));
  return { connect, keys, index, addKeys };
}

test("writes of any size, and erasures between them, give the searches of a corpus that was never stored", async () => {
  const { connect, keys, index, addKeys } = await open();
  const [journal, plain] = [journalOf(1), new Corpus()];
  let from = 0;
  for (const size of [5, 150, 60, 300, 0, 1, 1_300, 20, 0, 190, 3]) {
    const changes = size > 0 ? journal.changes(size) : [journal.erasure()];
    await (size > 0 ? addKeys(changes) : keys.destroy("a", changes[0].purge));
    expect(await index.apply("a", from, link(changes.at(-1).revision), changes)).toBe(true);
    from = changes.at(-1).revision;
    for (const change of changes) plain.apply(change);
    // Some are left for the next round.
    const waiting = (await index.unembedded("a", 9_999)).slice(2).reverse();
    const embeddings = waiting.map(({ id, revision }) => ({ id, revision, vectors: journal.vectors() }));
    await index.saveEmbeddings("a", embeddings);
    for (const { revision, vectors } of embeddings) plain.embed(revision, vectors);

    for (const view of [await index.open("a"), await (await connect(MODEL)).search.open("a")]) {
      for (const search of Array.from({ length: 3 }, journal.search)) {
        expect(inOrder(await view.search(search))).toEqual(inOrder(scan(plain, search)));
      }
    }
  }
});

test("a segment that is being packed while another embedder's index erases one of its memories does not hold it", async () => {
  const { connect, keys, index, addKeys } = await open();
  const changes = journalOf(2).changes(300);
  const [{ id, revision }, last] = [changes[0], changes.at(-1).revision];
  await addKeys(changes);
  // A segment's key is added after its memories' keys were read, and before it is written.
  const { add } = keys;
  keys.add = async (...given) => {
    keys.add = add;
    await keys.destroy("a", [id]);
    await (await connect()).search.apply("a", 0, link(last + 1), [{ id: "e", revision: last + 1, purge: [id] }]);
    await add(...given);
  };
  await index.apply("a", 0, link(last), changes);
  expect(keys.add).toBe(add);

  const search = { revision, moment: { at: 50 }, filter: {}, terms: [], periods: [], ids: [], depth: 1 };
  const unstored = new Corpus();
  unstored.apply(changes[0]);
  const view = await index.open("a");
  const seenAt = async (revision) => (await view.search({ ...search, revision })).statistics.memories;
  expect([scan(unstored, search).statistics.memories, await seenAt(revision)]).toEqual([1, 0]);
  expect(await seenAt(last)).toBeGreaterThan(50);
});

test("a space is cleared though the keys of its rows are lost, and what follows in the same write is kept", async () => {
  const { connect, keys, index, addKeys } = await open();
  const journal = journalOf(3);
  const [before, clearing, after] = [journal.changes(150), journal.erasure(), journal.changes(100)];
  await addKeys([...before, ...after]);
  await index.apply("a", 0, link(clearing.revision - 1), before);
  const { get } = keys;
  const lost = new Set(before.map(({ id }) => id));
  keys.get = async (...given) => new Map([...(await get(...given))].filter(([id]) => !lost.has(id)));
  const changes = [{ ...clearing, purge: "all" }, ...after.filter(({ id }) => !lost.has(id))];
  await index.apply("a", clearing.revision - 1, link(changes.at(-1).revision), changes);

  const plain = new Corpus();
  for (const change of changes) plain.apply(change);
  const search = { ...journal.search(), revision: NEVER, filter: {}, vector: undefined };
  const found = await (await (await connect(MODEL)).search.open("a")).search(search);
  expect(found.statistics.memories).toBeGreaterThan(10);
  expect(inOrder(found)).toEqual(inOrder(scan(plain, search)));
});
