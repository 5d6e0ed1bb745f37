// What a new process costs, as the command line and a serverless function meet it.

import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { question } from "../sample.ts";
import { storeOf } from "./model.ts";
import { DIST, judge, race, released, report } from "./rig.ts";

const TINY = 10;
const LARGE = 100_000;

// Certificates would lengthen Node's own start, and so flatter the ratios.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: "" };

const node =
  (...args: string[]) =>
  async (): Promise<unknown> =>
    execFileSync(process.execPath, args, { env });

const command = (dist: string, ...args: string[]): ReturnType<typeof node> => node(join(dist, "cli.js"), ...args);

export async function cold(): Promise<void> {
  const dir = await firstRecall(TINY);
  const times = await race(30, {
    'node -e ""': node("-e", ""),
    "--version": command(DIST, "--version"),
    list: command(DIST, "list", "bench", "--dir", dir),
  });
  report("A whole command", times, "ms");
  judge("--version, times an empty Node", times["--version"] / times['node -e ""'], { most: 1.5 });
  judge("list, times an empty Node", times.list / times['node -e ""'], { most: 3 });
  disk(await firstRecall(LARGE));
}

/** Gives the folder of our store. */
async function firstRecall(count: number): Promise<string> {
  const [ours, theirs] = [await storeOf(count, DIST), await storeOf(count, released())];
  const args = ["recall", "bench", question(1, count), "--dir"];
  const times = await race(10, {
    Annalist: command(DIST, ...args, ours),
    released: command(released(), ...args, theirs),
  });
  report(`A new process's first recall at ${count.toLocaleString("en")}`, times, "ms");
  judge("times the release", times.Annalist / times.released, { most: 0.5 });
  return ours;
}

function disk(dir: string): void {
  const files = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".db"));
  const sizes = files.map((file): [string, number] => [file, statSync(join(dir, file)).size / LARGE]);
  const all = sizes.reduce((sum, [, size]) => sum + size, 0);
  report("Disk", { ...Object.fromEntries(sizes), all }, "bytes a memory");
  judge("bytes on disk for a memory", all, { most: 1500 });
}
