// How much of the evidence for a question is recalled, on BEAM, LoCoMo and Memora.
// docs/contributing/measuring.md has the method.

import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { type MemoryStore, openMemory, type Reranker, type Space } from "annalist";
import { modelDownloads, openModels } from "../../packages/annalist/src/models.ts";
import { progressBar } from "../../packages/annalist/src/progress-bar.ts";
import { benchLanguages } from "./languages.ts";
import { annalist, type Options, observeAll } from "./recall/annalist.ts";
import { baseline } from "./recall/baseline.ts";
import { anHourAfter, type Conversation, type Turn } from "./recall/conversation.ts";
import { readDataSet } from "./recall/data-set.ts";
import { mean, measuresOf, type Outcome, outcomesOf, type System } from "./recall/measures.ts";
import { mem0 } from "./recall/mem0.ts";
import type { Person } from "./recall/memora.ts";
import { meansOf, type Samples, samplesOf } from "./recall/memora-measures.ts";
import { ModelCache } from "./recall/model-cache.ts";
import { foundOf, trialsAmong } from "./recall/preferences.ts";
import { scratch } from "./speed/rig.ts";

const USAGE = `Usage: npm run bench:recall -- PATH... [FLAG...]
  PATH            LoCoMo's locomo10.json, BEAM's or Memora's folder, or either's chats as one file
  --preferences   also measure stated preferences, among each set's turns
  --reranker      also measure with the local reranker
  --languages     also measure in eight languages
  --ablations     also measure with each signal turned off
  --no-summaries  leave out the run with summaries
  --no-peers      leave out Mem0 and the baseline`;
const SIGNALS = [
  "neighbours",
  "session",
  "speaker",
  "statement",
  "role",
  "variety",
  "date",
  "length",
  "recency",
] as const;

const flag = { type: "boolean" } as const;
const { values: flags, positionals: paths } = parseArgs({
  options: {
    preferences: flag,
    reranker: flag,
    languages: flag,
    ablations: flag,
    "no-summaries": flag,
    "no-peers": flag,
  },
  allowPositionals: true,
});
if (paths.length === 0 && !flags.languages) {
  console.error(USAGE);
  process.exit(2);
}

// The variables choose the models, as they do for any store.
const progress = progressBar(process.stderr);
const rerankerDir = process.env.ANNALIST_RERANKER_DIR;
const models = await openModels({ reranker: rerankerDir ? { folder: rerankerDir } : "local" }, progress);
const cache = new ModelCache(join(modelDownloads(progress).cache, "../bench-recall.db"));
const embedder = models.embedder && cache.embedder(models.embedder);
const reranker = cache.reranker(models.reranker as Reranker, rerankerDir ?? "local");

/** Annalist as it is by default, and then as the flags ask. */
const variants: [label: string, options: Options][] = [["Annalist", {}]];
if (flags.reranker) variants.push(["Annalist with the reranker", { rerank: true }]);
if (flags.ablations) {
  if (embedder) variants.push(["Annalist without semantic", { mode: "keyword" }]);
  if (embedder) variants.push(["Annalist without keywords", { mode: "semantic" }]);
  for (const signal of SIGNALS) variants.push([`Annalist without ${signal}`, { weights: { [signal]: 0 } }]);
}

function open(clock?: () => number): Promise<MemoryStore> {
  return openMemory({ dir: scratch(), embedder: embedder ?? "none", reranker, waitMs: Infinity, clock });
}

/** Asks with each variant in a store that holds only these turns, and whose clock stands at `now`. */
async function askAt<T>(
  now: string,
  turns: Turn[],
  ask: (space: Space, options: Options) => Promise<T[]>,
): Promise<T[][]> {
  const memory = await open(() => Date.parse(now));
  const [space] = (await observeAll(memory, [{ turns }])) as [Space];
  const answers: T[][] = [];
  for (const [, options] of variants) answers.push(await ask(space, { rerank: false, ...options }));
  await memory.close();
  return answers;
}

function printRow(label: string, cells: string[]): void {
  console.log([label.padEnd(40), ...cells.map((cell) => cell.padEnd(16))].join("").trimEnd());
}

function printParts(outcomes: Outcome[], partOf: (outcome: Outcome) => string): void {
  for (const part of new Set(outcomes.map(partOf))) {
    const some = outcomes.filter((outcome) => partOf(outcome) === part);
    printRow(`  ${part} (${some.length})`, Object.values(measuresOf(some)));
  }
}

/** A row for each variant, and under the first a row for each space. A space's answers are those of `askAt`. */
function printSpaces<T>(spaces: Map<string, T[][]>, cellsOf: (answers: T[]) => Record<string, string>): void {
  printRow("", Object.keys(cellsOf([])));
  for (const [index, [label]] of variants.entries()) {
    printRow(label, Object.values(cellsOf([...spaces.values()].flatMap((answers) => answers[index] ?? []))));
    if (index === 0)
      for (const [name, [answers = []]] of spaces) printRow(`  ${name}`, Object.values(cellsOf(answers)));
  }
}

async function measureRecall(conversations: Conversation[]): Promise<void> {
  async function report(label: string, system: System): Promise<Outcome[]> {
    const outcomes = await outcomesOf(system, conversations);
    printRow(label, Object.values(measuresOf(outcomes)));
    return outcomes;
  }
  const memory = await open();
  const spaces = await observeAll(memory, conversations);

  printRow("", Object.keys(measuresOf([])));
  for (const [index, [label, options]] of variants.entries()) {
    const outcomes = await report(label, annalist(spaces, { rerank: false, ...options }));
    if (index > 0) continue;
    printParts(outcomes, ({ question }) => question.category);
    printParts(outcomes, ({ conversation }) => `conversation ${conversation + 1}`);
  }
  if (!flags["no-summaries"]) {
    // As `annalist serve` makes them.
    for (const space of spaces) await space.compress({ keep: 10 });
    await report("Annalist with summaries", annalist(spaces, { rerank: false }));
  }
  await memory.close();

  if (flags["no-peers"] || !embedder) return;
  await report("BM25 and embeddings", await baseline(conversations, embedder));
  await report("Mem0 OSS", await mem0(conversations, embedder));
}

async function measureMemora(people: Person[]): Promise<void> {
  const spaces = new Map<string, Samples[][]>();
  for (const person of people) {
    spaces.set(person.id, await askAt(person.now, person.turns, (space, options) => samplesOf(person, space, options)));
  }
  printSpaces(spaces, meansOf);
}

async function measurePreferences(conversations: { turns: Turn[] }[]): Promise<void> {
  const spaces = new Map<string, number[][]>();
  for (const [index, { turns, preferences }] of trialsAmong(conversations).entries()) {
    const found = await askAt(anHourAfter(turns), turns, (space, options) => foundOf(preferences, space, options));
    spaces.set(`space ${index + 1}`, found);
  }
  printSpaces(spaces, (found) => ({ preferences: mean(found) }));
}

for (const path of paths) {
  const set = readDataSet(resolve(process.env.INIT_CWD ?? ".", path));
  const all = "people" in set ? set.people : set.conversations;
  const questions = all.reduce((sum, { questions }) => sum + questions.length, 0);
  console.log(`\n${path}: ${all.length} conversations, ${questions} questions, ${embedder?.id ?? "no embedder"}`);
  await ("people" in set ? measureMemora(set.people) : measureRecall(set.conversations));
  if (flags.preferences) await measurePreferences(all);
}
await models.close();
if (flags.languages) await benchLanguages();
