import { buffer } from "node:stream/consumers";
import { deflateRawSync } from "node:zlib";
import avro from "avsc";
import { expect, test } from "vitest";
import { jsonLines, rehashed } from "../faults/mutations.ts";
import { collect, failure, listed, openEmbedded } from "../support/stores.ts";

const ANA = { space: "ana" };
const long = (value: number) => avro.Type.forSchema("long").toBuffer(value);
const sized = (content: Buffer) => Buffer.concat([long(content.length), content]);

/** An Avro snapshot's own header, and then these blocks, each as its count and its content. */
async function avroOf(...blocks: [number, Buffer][]) {
  const header = await buffer((await openEmbedded()).memory.export({ format: "avro" }));
  const encoded = blocks.flatMap(([count, data]) => [long(count), sized(deflateRawSync(data)), header.subarray(-16)]);
  return Buffer.concat([header, ...encoded]);
}

/** A record with none of its optional fields, or with only these bytes for its tags. */
function record(text: string, tags = long(0)) {
  const texts = ["ana", "id", "semantic", text, "2025-01-01", "2025-01-01"].map((it) => sized(Buffer.from(it)));
  return Buffer.concat([...texts, long(1), long(1), Buffer.alloc(17), tags, Buffer.alloc(2)]);
}

test("an Avro block with no records is passed over", async () => {
  const { memory, ana } = await openEmbedded();
  await memory.import(await avroOf([1, record("a")], [0, Buffer.of()], [0, Buffer.of()], [1, record("b")]));
  expect(await listed(ana)).toEqual(["a", "b"]);
});

test.each([
  ["a list that claims a billion items", 1, record("a", Buffer.concat([long(1), long(1e9)])), "corrupt"],
  ["more records than it counts", 1, Buffer.concat([record("a"), record("b")]), "corrupt"],
  ["fewer records than it counts", 2, record("a"), "corrupt"],
  ["more bytes than any block has", 1, record("a".repeat(9 * 2 ** 20)), "corrupt"],
  ["more bytes than maxExpandedMb", 1, record("a".repeat(2 * 2 ** 20)), "too_large"],
])("an Avro block with %s is refused", async (_, count, content, code) => {
  const { memory } = await openEmbedded();
  const file = await avroOf([count, content]);
  await expect(memory.import(file, { maxExpandedMb: 1 })).rejects.toMatchObject(failure(code));
});

test("JSON that is nested without end is refused, and a list or an object is never taken for text", async () => {
  const { memory, ana } = await openEmbedded();
  const deep = `{"text":"a","date":${"[".repeat(20_000)}${"]".repeat(20_000)}}`;
  await expect(memory.import(Buffer.from(deep), ANA)).rejects.toMatchObject(failure("too_large", "nested"));
  const rows = ["date", "tags", "user", "space", "kind"].map((field) => ({ text: field, [field]: { toString: 1 } }));
  expect(await memory.import(jsonLines(rows), ANA)).toMatchObject({ imported: 1, skipped: 4 });
  expect(await listed(ana)).toEqual(["kind"]);
});

test("an archive that verifies but changes a memory that never was is refused before any write", async () => {
  const [source, { memory }] = [await openEmbedded(), await openEmbedded()];
  const bo = source.memory.space("bo");
  await source.ana.remember({ text: "Likes tea" });
  await bo.forget((await bo.remember({ text: "Rows" })).id);
  const events = [...(await collect(source.ana.events())), ...(await collect(bo.events({ after: 1 })))];
  for (const dryRun of [true, false]) {
    await expect(memory.import(jsonLines(rehashed(events)), { dryRun })).rejects.toMatchObject(
      failure("corrupt", "no earlier event"),
    );
  }
  expect((await memory.spaces()).spaces).toEqual([]);
});
