import { randomUUID } from "node:crypto";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { deflateRawSync, gzipSync, inflateRawSync } from "node:zlib";
import avro from "avsc";
import fc from "fast-check";
import { expect, test } from "vitest";
import yazl from "yazl";
import { temporaryFolder } from "../support/backends.ts";
import { openEmbedded } from "../support/stores.ts";
import { PRODUCTS } from "../transfer/products.ts";
import { startChildStore } from "./child-stores.ts";
import { byteEdit, editBytes, editValues, jsonLines, rehashed, valueEdit } from "./mutations.ts";
import { draw, report, SEED, sized, TIMEOUT } from "./size.ts";

const CASES = sized(10, 1000);
const REFUSALS = ["invalid", "corrupt", "too_large", "conflict"];
const HANG_MS = 60_000;

const ARCHIVE = readFileSync(new URL("../golden/v1/archive.jsonl", import.meta.url));
const MARKDOWN =
  "---\ntype: [a, b]\n---\n# 2024-03-14\n<!-- c -->\n**Habits**\n\n- Wakes,\n  early\n\nRun:\n\n```sh\nmake\n```";
const TABLE =
  'Notes\r\ntext;date;importance;tags;user\r\n"Likes ""tea""";13.4.25;50%;a, b;al\r\nRows;April 3, 2025;;;bo\r\n';

const valuesIn = (json: Buffer) =>
  String(json)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

async function exported(format: string) {
  const { memory } = await openEmbedded();
  await memory.import(ARCHIVE);
  return buffer(memory.export({ format }));
}

const several = (edit) => fc.array(edit, { minLength: 1, maxLength: 3 });
const withBytesEdited = (...files: Buffer[]) =>
  fc.tuple(fc.constantFrom(...files), several(byteEdit)).map(([file, edits]) => edits.reduce(editBytes, file));
const withValuesEdited = (...files: unknown[][]) =>
  fc.tuple(fc.constantFrom(...files), several(valueEdit)).map(([file, edits]) => edits.reduce(editValues, file));

function zipped(content: Buffer) {
  const zip = new yazl.ZipFile();
  zip.addBuffer(content, "export/conversations.json", { mtime: new Date(0) });
  zip.end();
  return buffer(zip.outputStream);
}

/** An Avro file of one block, with the records in that block edited. */
function withRecordsEdited(file: Buffer) {
  const [long, bytes, marker] = [avro.Type.forSchema("long"), avro.Type.forSchema("bytes"), file.subarray(-16)];
  const { offset } = long.decode(file, file.indexOf(marker) + marker.length);
  return withBytesEdited(inflateRawSync(bytes.decode(file, offset).value)).map((records) =>
    Buffer.concat([file.subarray(0, offset), bytes.toBuffer(deflateRawSync(records)), marker]),
  );
}

const products = PRODUCTS.map(([, content]) => [content]);
const hashable = (lines: unknown[]) => !JSON.stringify(lines).includes("\\ud800");

const FILES = {
  "an archive": async () => fc.oneof(withBytesEdited(ARCHIVE), withValuesEdited(valuesIn(ARCHIVE)).map(jsonLines)),
  "an archive whose hashes were made anew": async () =>
    withValuesEdited(valuesIn(ARCHIVE).filter(({ type }) => type))
      .filter(hashable)
      .map(rehashed)
      .map(jsonLines),
  "another product's export": async () =>
    fc.oneof(withBytesEdited(...products.map(jsonLines)), {
      weight: 3,
      arbitrary: withValuesEdited(...products).map(jsonLines),
    }),
  "a snapshot": async () =>
    fc.oneof(
      withBytesEdited(await exported("csv")),
      withValuesEdited([JSON.parse(await exported("json"))]).map(jsonLines),
    ),
  "a table or Markdown": async () => withBytesEdited(Buffer.from(TABLE), Buffer.from(MARKDOWN)),
  "an Avro file": async () => {
    const file = await exported("avro");
    return fc.oneof(withBytesEdited(file), withRecordsEdited(file));
  },
  "a gzip or ZIP file": async () => {
    const inner = withBytesEdited(ARCHIVE, jsonLines(products[0]));
    const outer = withBytesEdited(gzipSync(ARCHIVE), await zipped(jsonLines(products[0])));
    return fc.oneof(outer, outer, inner.map(gzipSync), inner.map(zipped));
  },
};

test("a mangled file is refused clearly with nothing written, or leaves a store that works", TIMEOUT, async () => {
  const folder = temporaryFolder();
  const [dir, path] = [join(folder, "store"), join(folder, "file")];
  const { call } = await startChildStore(dir);

  /** Says whether the file brought anything in. Either way it leaves an empty store. */
  async function attempt(options: object) {
    const refusal = await call(null, "import", path, options).then(
      () => {},
      (error) => error,
    );
    const { spaces } = await call(null, "spaces");
    if (refusal) expect([refusal.code, spaces], refusal.stack).toEqual([expect.toBeOneOf(REFUSALS), []]);
    if (spaces.length === 0) return false;
    for (const { space } of spaces) {
      await call(space, "recall", "tea");
      await call(space, "remember", { key: "city", text: "Lives in Oslo" });
    }
    expect(await call(null, "verify")).toMatchObject({ ok: true });
    rmSync(dir, { recursive: true });
    await call(null, "open", dir);
    return true;
  }

  for (const [kind, files] of Object.entries(FILES)) {
    let accepted = 0;
    for (const [n, file] of draw(await files(), CASES).entries()) {
      writeFileSync(path, await file);
      const hang = sleep(HANG_MS, undefined, { ref: false }).then(() => Promise.reject(new Error("It hangs.")));
      accepted += await Promise.race([attempt(kind.includes("archive") ? {} : { space: "acme:user:ana" }), hang]).catch(
        (cause) => {
          const kept = join(tmpdir(), `annalist-fuzz-${randomUUID()}`);
          copyFileSync(path, kept);
          throw new Error(`${kind}, case ${n} of seed ${SEED}, kept as ${kept}`, { cause });
        },
      );
      if ((n + 1) % 250 === 0) report(`fuzz: ${kind}, ${n + 1} of ${CASES}, ${accepted} accepted`);
    }
  }
});
