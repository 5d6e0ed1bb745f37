import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect } from "vitest";
import yazl from "yazl";
import { temporaryFolder } from "../support/backends.ts";
import { openEmbedded } from "../support/stores.ts";

export const bytesOf = (content) =>
  Buffer.isBuffer(content) ? content : Buffer.from(typeof content === "string" ? content : JSON.stringify(content));
export const ANA = { space: "ana" };

export function zipOf(files) {
  const zip = new yazl.ZipFile();
  for (const [name, content] of Object.entries(files)) zip.addBuffer(bytesOf(content), name);
  zip.end();
  return buffer(zip.outputStream);
}

export function folderOf(files) {
  const dir = temporaryFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), bytesOf(content));
  }
  return dir;
}

export async function imported(content, options = {}) {
  const { memory, ana } = await openEmbedded();
  await memory.import(bytesOf(content), { ...ANA, ...options });
  return (await ana.list()).memories;
}

/** Imports a source, checks that a dry run foretold the result, and returns what it counts as changed. */
export async function rehearsed(memory, source, options = ANA) {
  const dryRun = await memory.import(source, { ...options, dryRun: true });
  const result = await memory.import(source, options);
  expect(result).toEqual({ ...dryRun, dryRun: false });
  const names = ["imported", "replaced", "renamed", "revised", "forgotten", "restored", "kept"];
  return Object.fromEntries(names.filter((name) => result[name]).map((name) => [name, result[name]]));
}
