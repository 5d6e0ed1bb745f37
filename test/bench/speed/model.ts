// What a user of the default model sees.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { connect, type RemoteStore } from "annalist/client";
import { median, percentile, question } from "../sample.ts";
import { cheap, DIST, fill, note, open, report, scratch, timed } from "./rig.ts";

const CLI = join(DIST, "cli.js");
const CLIENTS = 32;

function command(dir: string, ...args: string[]): Promise<number> {
  return timed(() => execFileSync(process.execPath, [CLI, ...args, "--dir", dir]));
}

/** Runs `annalist serve` for as long as some work takes. */
export async function serving<T>(
  dir: string,
  work: (access: { url: string; token: string }) => Promise<T>,
  env = {},
): Promise<T> {
  const args = [CLI, "serve", "--json", "--port", "0", "--dir", dir];
  const server = spawn(process.execPath, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    return await work(JSON.parse((await once(server.stdout, "data"))[0]));
  } finally {
    server.kill();
    await once(server, "close");
  }
}

async function latencies(
  client: RemoteStore,
  clients: number,
  each: number,
  among: number,
): Promise<Record<string, number>> {
  const times: number[] = [];
  async function ask(first: number): Promise<void> {
    for (let round = first; round < first + each; round++) {
      times.push(await timed(() => client.space("bench").recall(question(round, among))));
    }
  }
  const ms = await timed(() => Promise.all(Array.from({ length: clients }, (_, index) => ask(index * each))));
  return { p50: median(times), p95: percentile(times, 0.95), "(recalls a second)": (1000 * times.length) / ms };
}

export async function model(): Promise<void> {
  const [dir, count] = [scratch(), 10_000];
  const memory = await open({ dir, embedder: "local" });
  await memory.space("warm").remember({ text: "Loads the model" });
  const { embedder: id } = await memory.catchUp();
  const ms = await timed(async () => {
    await fill(memory.space("bench"), count);
    note(`embedding ${count}`);
    await memory.catchUp();
  });
  await memory.close();
  report("Writing and embedding", { Annalist: (1000 * count) / ms }, "memories a second");

  await serving(dir, async (access) => {
    const client = connect(access);
    await latencies(client, 1, 20, count);
    report("Recall over HTTP at 10,000, one client", await latencies(client, 1, 200, count), "ms");
    report(`Recall over HTTP at 10,000, ${CLIENTS} clients`, await latencies(client, CLIENTS, 50, count), "ms");
  });

  const commands = { "--version": ["--version"], list: ["list", "warm"], recall: ["recall", "warm", "the model"] };
  const starts: Record<string, number> = {};
  for (const [name, args] of Object.entries(commands)) {
    const times = [];
    for (let round = 0; round < 7; round++) times.push(await command(dir, ...args));
    starts[name] = median(times);
  }
  report("A whole command", starts, "ms");
  await coldStart(id);
}

/** Loading vectors costs the same whatever is in them, so the cheap embedder fills the model's index. */
async function coldStart(id: string): Promise<void> {
  const [dir, count] = [scratch(), 100_000];
  const memory = await open({ dir, embedder: { ...cheap, id } });
  await fill(memory.space("bench"), count);
  await memory.catchUp();
  await memory.close();
  report(
    "A new process's first recall at 100,000",
    { Annalist: await command(dir, "recall", "bench", question(1, count)) },
    "ms",
  );
  const files = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".db"));
  const sizes = files.map((file): [string, number] => [file, statSync(join(dir, file)).size / count]);
  report(
    "Disk",
    { ...Object.fromEntries(sizes), all: sizes.reduce((sum, [, size]) => sum + size, 0) },
    "bytes a memory",
  );
}
