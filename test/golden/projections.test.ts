// Stored read models are trusted for as long as their projection's version stays the same. So what a version makes of
// these archives is pinned, in a file that is written once, when the version is new.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { event } from "@annalist/core";
import { PROJECTION_VERSIONS } from "@annalist/engine";
import { expect, test } from "vitest";
import { embedder } from "../faults/embedder.js";
import { backends } from "../support/backends.ts";
import { collect, storeOn } from "../support/stores.ts";

const folder = join(import.meta.dirname, "projections");
const archives = [
  join(import.meta.dirname, "v1/archive.jsonl"),
  ...readdirSync(join(folder, "inputs")).map((name) => join(folder, "inputs", name)),
];

async function imported() {
  const connect = backends[0].create();
  const { memory } = await storeOn(connect);
  for (const archive of archives) await memory.import(archive);
  return { connect, memory };
}

/** A line for each change and each vector that a rebuild gives a read model. Sealed bytes are random, and left out. */
async function outputOf(name) {
  const lines = [];
  const plain = (key, value) => (key === "sealed" ? undefined : ArrayBuffer.isView(value) ? value.join() : value);
  const recording =
    (draft, method) =>
    (space, ...given) => {
      lines.push(...given.at(-1).map((it) => `${JSON.stringify({ space, ...it }, plain)}\n`));
      return draft[method](space, ...given);
    };
  const recorded = (draft) => ({
    ...draft,
    apply: recording(draft, "apply"),
    saveEmbeddings: recording(draft, "saveEmbeddings"),
  });
  const faults = ({ [name]: model }) => ({
    [name]: { ...model, rebuild: (space, fill) => model.rebuild(space, (draft) => fill(recorded(draft))) },
  });
  const { memory } = await storeOn((await imported()).connect, { embedder, faults });
  await memory.rebuild();
  return lines.join("");
}

test.each(Object.entries(PROJECTION_VERSIONS))(
  "the %s projection makes what its version %i made",
  async (name, version) => {
    const file = join(folder, `${name}-${version}.jsonl`);
    const output = await outputOf(name);
    if (!existsSync(file) && !process.env.CI) writeFileSync(file, output);
    expect(output).not.toBe("");
    expect(output, `the output has changed, so raise the version of the ${name} projection`).toBe(
      readFileSync(file, "utf8"),
    );
  },
);

test("the archives have every type of event", async () => {
  const types = event.options.flatMap(({ shape: { type } }) => type.options ?? type.value);
  const events = await collect((await imported()).memory.events());
  expect(new Set(events.map(({ type }) => type))).toEqual(new Set(types));
});
