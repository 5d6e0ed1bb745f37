import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { AnnalistError } from "@annalist/core";
import type { Progress } from "@annalist/engine";
import type { Hub } from "./hub.ts";
import { EXTERNAL_WEIGHTS, GRAPH, HOW_TO_EXPORT, REQUIRED_SETTINGS, SENTENCE_SETTINGS } from "./layout.ts";

const RELEASE_FILE = "release.json";

/** A model at one commit of its repository. */
export interface Release {
  name: string;
  /** Where its files are on the hub. */
  path: string;
  /** The SHA-256 of each file that `download` fetches. */
  files: Record<string, string>;
  bytes: number;
}

export interface ModelName {
  /** A repository, as `org/name`. */
  model: string;
  /** A branch, tag or commit. The default is `main`. */
  revision?: string;
}

/** Where models come from, and where they are kept. */
export interface Downloads {
  hub: Hub;
  cache: string;
  progress(progress: Progress): void;
}

export function folderOf({ model, revision = "main" }: ModelName, { cache }: Downloads): string {
  return join(cache, model, encodeURIComponent(revision));
}

/**
 * The release that a name stands for. The first call asks the hub, and caches the answer with the model's settings but
 * not yet its weights. Later calls need no network, and are not moved by a later commit.
 */
export async function pin(name: ModelName, downloads: Downloads, signal: AbortSignal): Promise<Release> {
  const folder = folderOf(name, downloads);
  const file = join(folder, RELEASE_FILE);
  if (!existsSync(file)) {
    const release = await lookUp(name, downloads.hub, signal);
    await createWhole(folder, async (partial) => {
      await fetchSettings(release, partial, downloads.hub, signal);
      await writeFile(join(partial, RELEASE_FILE), JSON.stringify(release), { flush: true });
    }).catch((error: unknown) => {
      // Another process may have got there first.
      if (!existsSync(file)) throw error;
    });
  }
  return JSON.parse(await readFile(file, "utf8"));
}

async function lookUp({ model, revision = "main" }: ModelName, hub: Hub, signal: AbortSignal): Promise<Release> {
  const graph = await hub.describe(`${model}/resolve/${encodeURIComponent(revision)}/${GRAPH}`, signal);
  if (!graph) {
    const found = `${hub.address} has no ${GRAPH} for ${model} at ${revision}`;
    throw new AnnalistError("invalid", `${found}; check the name, or if the model has no ONNX file, ${HOW_TO_EXPORT}`);
  }
  const path = `${model}/resolve/${graph.commit}`;
  const release: Release = { name: model, path, files: { [GRAPH]: graph.sha256 }, bytes: graph.bytes };
  for (const file of EXTERNAL_WEIGHTS) {
    const weights = await hub.describe(`${path}/${file}`, signal);
    if (!weights) continue;
    release.files[file] = weights.sha256;
    release.bytes += weights.bytes;
  }
  return release;
}

async function fetchSettings({ name, path }: Release, folder: string, hub: Hub, signal: AbortSignal): Promise<void> {
  for (const file of [...REQUIRED_SETTINGS, ...Object.values(SENTENCE_SETTINGS)]) {
    const body = (await hub.get(`${path}/${file}`, signal))?.body;
    if (body) {
      await mkdir(dirname(join(folder, file)), { recursive: true });
      await writeFile(join(folder, file), body, { flush: true });
    } else if (REQUIRED_SETTINGS.includes(file)) {
      throw new AnnalistError("invalid", `${name} has no ${file}`);
    }
  }
}

/** Fetches the files that the folder lacks. Each appears whole and checked, or not at all. */
export async function download(
  { name, path, files, bytes: total }: Release,
  folder: string,
  { hub, progress }: Downloads,
  signal: AbortSignal,
): Promise<void> {
  const task = `Downloading ${name} (${Math.round(total / 1e6)} MB, once)`;
  const missing = Object.entries(files).filter(([file]) => !existsSync(join(folder, file)));
  let done = 0;
  for (const [file, expected] of missing) {
    const body = (await hub.get(`${path}/${file}`, signal))?.body;
    if (!body) throw new Error(`${hub.address}/${path}/${file} answered 404`);
    await createWhole(join(folder, file), async (partial) => {
      const digest = createHash("sha256");
      await pipeline(
        body,
        async function* (chunks) {
          for await (const chunk of chunks) {
            digest.update(chunk);
            done += chunk.length;
            if (done < total) progress({ task, done, total });
            yield chunk;
          }
        },
        createWriteStream(partial, { flush: true }),
      );
      if (digest.digest("hex") !== expected) {
        throw new Error(`${hub.address}/${path}/${file} does not have the expected checksum`);
      }
    });
  }
  if (missing.length > 0) progress({ task, done: total, total });
}

/** Creates a file or a folder under another name, and renames it once it is complete. */
async function createWhole(target: string, create: (partial: string) => Promise<void>): Promise<void> {
  const partial = `${target}.${randomUUID()}.partial`;
  await mkdir(dirname(target), { recursive: true });
  try {
    await create(partial);
    await rename(partial, target);
  } finally {
    await rm(partial, { force: true, recursive: true });
  }
}
