// What a user of the default model sees.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { connect, type RemoteStore } from "annalist/client";
import { median, percentile, question } from "../sample.ts";
import { cheap, DIST, fill, judge, note, open, released, report, scratch, timed } from "./rig.ts";

const CLIENTS = 32;
const COUNT = 10_000;
const EMBEDDED = 2_000;
const LARGE = 100_000;

interface Figures {
  embedded: number;
  recalls: number;
  firstRecall: number;
  disk: number;
}

/** The median time of a whole command. */
async function command(dist: string, rounds: number, args: string[]): Promise<number> {
  const times: number[] = [];
  while (times.length < rounds)
    times.push(await timed(() => execFileSync(process.execPath, [join(dist, "cli.js"), ...args])));
  return median(times);
}

/** Runs `annalist serve` for as long as some work takes. */
export async function serving<T>(
  dir: string,
  work: (access: { url: string; token: string }) => Promise<T>,
  env = {},
  dist = DIST,
): Promise<T> {
  const args = [join(dist, "cli.js"), "serve", "--json", "--port", "0", "--dir", dir];
  const server = spawn(process.execPath, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    // An earlier release, which is measured for comparison, prints the token itself.
    const { url, token, tokenFile } = JSON.parse((await once(server.stdout, "data"))[0]);
    return await work({ url, token: token ?? readFileSync(tokenFile, "utf8").trim() });
  } finally {
    server.kill();
    await once(server, "close");
  }
}

async function latencies(client: RemoteStore, clients: number, each: number): Promise<Record<string, number>> {
  const times: number[] = [];
  async function ask(first: number): Promise<void> {
    for (let round = first; round < first + each; round++) {
      times.push(await timed(() => client.space("bench").recall(question(round, COUNT))));
    }
  }
  const ms = await timed(() => Promise.all(Array.from({ length: clients }, (_, index) => ask(index * each))));
  return { p50: median(times), p95: percentile(times, 0.95), "(recalls a second)": (1000 * times.length) / ms };
}

export async function model(): Promise<void> {
  const [ours, theirs] = [await measure("Annalist", DIST), await measure("Released", released())];
  judge("memories embedded a second, times the release", ours.embedded / theirs.embedded, { least: 3 });
  judge(`recalls a second with ${CLIENTS} clients, times the release`, ours.recalls / theirs.recalls, { least: 2.5 });
  judge("the first recall, against the release", ours.firstRecall / theirs.firstRecall, { most: 0.2 });
  judge("bytes on disk for a memory", ours.disk, { most: 1800 });
}

async function measure(name: string, dist: string): Promise<Figures> {
  const dir = scratch();
  const memory = await open({ dir, embedder: "local" }, dist);
  await memory.space("warm").remember({ text: "Loads the model" });
  const { embedder: id } = await memory.catchUp();
  note(`embedding ${EMBEDDED}`);
  const embedded =
    (1000 * EMBEDDED) / (await timed(() => fill(memory.space("new"), EMBEDDED).then(() => memory.catchUp())));
  await memory.close();
  report("Writing and embedding", { [name]: embedded }, "memories a second");

  const commands = { "--version": ["--version"], list: ["list", "warm"], recall: ["recall", "warm", "the model"] };
  const starts: Record<string, number> = {};
  for (const [label, args] of Object.entries(commands)) starts[label] = await command(dist, 7, [...args, "--dir", dir]);
  report(`${name}, a whole command`, starts, "ms");

  /** To load or scan vectors costs the same whatever is in them, so the cheap embedder fills the model's index. */
  async function storeOf(count: number): Promise<string> {
    const dir = scratch();
    const memory = await open({ dir, embedder: { ...cheap, id } }, dist);
    await fill(memory.space("bench"), count);
    await memory.catchUp();
    await memory.close();
    return dir;
  }

  async function overHttp(access: { url: string; token: string }): Promise<number> {
    const client = connect(access);
    await latencies(client, 1, 20);
    report(`${name}, recall over HTTP at 10,000, one client`, await latencies(client, 1, 200), "ms");
    const many = await latencies(client, CLIENTS, 50);
    report(`${name}, recall over HTTP at 10,000, ${CLIENTS} clients`, many, "ms");
    return many["(recalls a second)"] as number;
  }
  const recalls = await serving(await storeOf(COUNT), overHttp, {}, dist);

  const large = await storeOf(LARGE);
  const firstRecall = await command(dist, 3, ["recall", "bench", question(1, LARGE), "--dir", large]);
  report("A new process's first recall at 100,000", { [name]: firstRecall }, "ms");
  const files = readdirSync(large, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".db"));
  const sizes = files.map((file): [string, number] => [file, statSync(join(large, file)).size / LARGE]);
  const disk = sizes.reduce((sum, [, size]) => sum + size, 0);
  report(`${name}, disk`, { ...Object.fromEntries(sizes), all: disk }, "bytes a memory");
  return { embedded, recalls, firstRecall, disk };
}
