// What the speed benchmarks share: the built library, the peers, and a fair way to time them.

import { execFileSync, execSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import type { Embedder, MemoryOptions, MemoryStore, Space } from "annalist";
import { DIMENSIONS, median, question, sentences, vectorOf } from "../sample.ts";

export type Search = (query: string) => Promise<unknown[]>;

export interface Peer {
  add(texts: string[]): Promise<void>;
  /** Builds its indexes, and gives each way in which it can search. */
  searches(): Promise<Record<string, Search>>;
}

const ROOT = join(import.meta.dirname, "../../..");
export const DIST = join(ROOT, "dist");
/** The commit of the last release, or any other to compare with. */
const RELEASED = process.env.RELEASED || "9fdb9eb";
const PEERS = join(import.meta.dirname, "../peers");

export const cheap: Embedder = { id: "cheap", dimensions: DIMENSIONS, embed: async (texts) => texts.map(vectorOf) };

/** A folder that goes when the process ends. */
export function scratch(): string {
  const dir = mkdtempSync(join(tmpdir(), "annalist-bench-"));
  process.setMaxListeners(0).on("exit", () => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** The released commit's `dist`, for `open`. It is installed once from git's history, which may compile its SQLite. */
export function released(): string {
  const commit = execFileSync("git", ["rev-parse", "--verify", RELEASED], { cwd: ROOT }).toString().trim();
  const cwd = join(ROOT, ".servers/released", commit);
  if (!existsSync(join(cwd, "dist/index.js"))) {
    note(`building ${RELEASED}`);
    rmSync(cwd, { recursive: true, force: true });
    mkdirSync(cwd, { recursive: true });
    execFileSync("tar", ["-x"], { cwd, input: execSync(`git archive ${commit}`, { cwd: ROOT, maxBuffer: Infinity }) });
    execSync("npm ci", { cwd, stdio: ["ignore", 2, 2] });
  }
  return join(cwd, "dist");
}

/** The library as it is shipped. */
export async function open(options: MemoryOptions = {}, dist = DIST): Promise<MemoryStore> {
  const { openMemory }: typeof import("annalist") = await import(join(dist, "index.js"));
  return openMemory({ embedder: cheap, waitMs: Infinity, ...options, dir: options.dir ?? scratch() });
}

export async function peer(name: "mem0" | "lancedb" | "usearch", embedder = cheap): Promise<Peer> {
  if (!existsSync(join(PEERS, "node_modules"))) {
    // Only Mem0's SQLite needs its install script, which may compile it.
    execSync("npm ci && npm rebuild better-sqlite3 --ignore-scripts=false", { cwd: PEERS, stdio: ["ignore", 2, 2] });
  }
  return (await import(join(PEERS, `${name}.ts`))).open(scratch(), embedder);
}

/** Says what is under way, on a line that the next one replaces if this is a terminal. */
export function note(message: string): void {
  process.stderr.write(process.stderr.isTTY ? `${message}\x1b[K\r` : `  ${message}\n`);
}

export async function fill(space: Space, count: number, first = 0): Promise<void> {
  for (let done = 0; done < count; done += 1000) {
    if (count >= 10_000 && done % (count / 5) === 0) note(`writing ${done} of ${count}`);
    await space.rememberMany(sentences(Math.min(1000, count - done), first + done).map((text) => ({ text })));
  }
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median milliseconds of each contender. They take turns of 10 rounds, so that a busy moment falls on all alike. */
export async function race<Name extends string>(
  rounds: number,
  contenders: Record<Name, (round: number) => Promise<unknown>>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<(round: number) => Promise<unknown>>(contenders);
  const times = entries.map((): number[] => []);
  for (let first = 0; first < rounds; first += 10) {
    for (const [index, [, run]] of entries.entries()) {
      for (let round = first; round < first + 10; round++) times[index]?.push(await timed(() => run(round)));
    }
  }
  return Object.fromEntries(entries.map(([name], index) => [name, median(times[index] ?? [])])) as Record<Name, number>;
}

/** The same for searches, each of which must find something. */
export function raceSearches<Name extends string>(
  rounds: number,
  among: number,
  searches: Record<Name, Search>,
): Promise<Record<Name, number>> {
  const checked = Object.entries<Search>(searches).map(([name, search]) => [
    name,
    async (round: number) => {
      if ((await search(question(round, among))).length === 0) throw new Error(`${name} found nothing`);
    },
  ]);
  return race(rounds, Object.fromEntries(checked));
}

/** Calls a module's function in a process of its own, where its memory can be measured. */
export async function apart<T>(module: string, name: string, ...given: unknown[]): Promise<T> {
  const call = `console.log(JSON.stringify(await (await import("${module}")).${name}(...${JSON.stringify(given)})))`;
  const args = [...process.execArgv, "--expose-gc", "--input-type=module", "--eval", call];
  // Linux starts a child's peak memory at its parent's, so a small shell stands between them.
  const shell = ["-c", '"$@"; exit', "sh", process.execPath, ...args];
  return (await json(spawn("sh", shell, { stdio: ["ignore", "pipe", 2] }).stdout as Readable)) as T;
}

const rounded = (value: number): string =>
  Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 3 });

export function report(measure: string, figures: Record<string, number>, unit: string): void {
  const said = Object.entries(figures).map(([name, value]) => `${name} ${rounded(value)}`);
  console.log(`${measure}, in ${unit}: ${said.join("; ")}`);
}

export function judge(claim: string, value: number, target: { least: number } | { most: number }): void {
  const [met, bound] =
    "least" in target ? [value >= target.least, `≥ ${target.least}`] : [value <= target.most, `≤ ${target.most}`];
  console.log(`  ${met ? "met   " : "MISSED"} ${claim}: ${rounded(value)} (target ${bound})`);
}
