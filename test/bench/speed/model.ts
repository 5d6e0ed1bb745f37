// What a user of the default model sees.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect, type RemoteStore } from "annalist/client";
import { median, percentile, question } from "../sample.ts";
import { cheap, DIST, fill, judge, note, open, released, report, scratch, timed } from "./rig.ts";

const CLIENTS = 32;
const COUNT = 10_000;
const EMBEDDED = 2_000;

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
  judge("memories embedded a second, times the release", ours.embedded / theirs.embedded, { least: 2 });
  judge(`recalls a second with ${CLIENTS} clients, times the release`, ours.recalls / theirs.recalls, { least: 2 });
}

async function measure(name: string, dist: string): Promise<{ embedded: number; recalls: number }> {
  const memory = await open({ embedder: "local" }, dist);
  await memory.space("warm").remember({ text: "Loads the model" });
  await memory.catchUp();
  note(`embedding ${EMBEDDED}`);
  const embedded =
    (1000 * EMBEDDED) / (await timed(() => fill(memory.space("new"), EMBEDDED).then(() => memory.catchUp())));
  await memory.close();
  report("Writing and embedding", { [name]: embedded }, "memories a second");

  async function overHttp(access: { url: string; token: string }): Promise<number> {
    const client = connect(access);
    await latencies(client, 1, 20);
    report(`${name}, recall over HTTP at 10,000, one client`, await latencies(client, 1, 200), "ms");
    const many = await latencies(client, CLIENTS, 50);
    report(`${name}, recall over HTTP at 10,000, ${CLIENTS} clients`, many, "ms");
    return many["(recalls a second)"] as number;
  }
  return { embedded, recalls: await serving(await storeOf(COUNT, dist), overHttp, {}, dist) };
}

/** To load or scan vectors costs the same whatever is in them, so the cheap embedder fills the default model's index. */
export async function storeOf(count: number, dist: string): Promise<string> {
  const dir = scratch();
  const empty = await open({ dir, embedder: "local" }, dist);
  const { embedder: id } = await empty.catchUp();
  await empty.close();
  const memory = await open({ dir, embedder: { ...cheap, id } }, dist);
  await fill(memory.space("bench"), count);
  await memory.catchUp();
  await memory.close();
  return dir;
}
