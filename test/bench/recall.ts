// How much of the evidence for a question is recalled, on BEAM and LoCoMo. docs/recall-benchmark.md has the method.

import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { openMemory, type Reranker } from "annalist";
import { modelDownloads, openModels } from "../../packages/annalist/src/models.ts";
import { progressBar } from "../../packages/annalist/src/progress-bar.ts";
import { benchLanguages } from "./languages.ts";
import { annalist, type Options, observeAll } from "./recall/annalist.ts";
import { baseline } from "./recall/baseline.ts";
import type { Conversation } from "./recall/conversation.ts";
import { readDataSet } from "./recall/data-set.ts";
import { measuresOf, type Outcome, outcomesOf, type System } from "./recall/measures.ts";
import { mem0 } from "./recall/mem0.ts";
import { ModelCache } from "./recall/model-cache.ts";
import { scratch } from "./speed/rig.ts";

const USAGE = `Usage: npm run bench:recall -- PATH... [--reranker] [--languages] [--ablations] [--no-peers]
  PATH         LoCoMo's locomo10.json, BEAM's folder, or BEAM's chats as one file
  --reranker   also measure with the local reranker
  --languages  also measure the multilingual model in five languages
  --ablations  also measure with each signal turned off
  --no-peers   leave out Mem0 and the baseline`;
const SIGNALS = ["neighbours", "session", "speaker", "role", "variety", "date", "length", "recency"] as const;

const flag = { type: "boolean" } as const;
const { values: flags, positionals: paths } = parseArgs({
  options: { reranker: flag, languages: flag, ablations: flag, "no-peers": flag },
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

function printRow(label: string, cells: string[]): void {
  console.log([label.padEnd(40), ...cells.map((cell) => cell.padEnd(12))].join("").trimEnd());
}

function printParts(outcomes: Outcome[], partOf: (outcome: Outcome) => string): void {
  for (const part of new Set(outcomes.map(partOf))) {
    const some = outcomes.filter((outcome) => partOf(outcome) === part);
    printRow(`  ${part} (${some.length})`, Object.values(measuresOf(some)));
  }
}

async function measure(conversations: Conversation[]): Promise<void> {
  async function report(label: string, system: System): Promise<Outcome[]> {
    const outcomes = await outcomesOf(system, conversations);
    printRow(label, Object.values(measuresOf(outcomes)));
    return outcomes;
  }
  const memory = await openMemory({ dir: scratch(), embedder: embedder ?? "none", reranker, waitMs: Infinity });
  const spaces = await observeAll(memory, conversations);
  const reportWith = (label: string, options: Options = {}): Promise<Outcome[]> =>
    report(label, annalist(spaces, { rerank: false, ...options }));

  printRow("", Object.keys(measuresOf([])));
  const outcomes = await reportWith("Annalist");
  printParts(outcomes, ({ question }) => question.category);
  printParts(outcomes, ({ conversation }) => `conversation ${conversation + 1}`);
  if (flags.reranker) await reportWith("Annalist with the reranker", { rerank: true });
  if (flags.ablations) {
    if (embedder) await reportWith("Annalist without semantic", { mode: "keyword" });
    if (embedder) await reportWith("Annalist without keywords", { mode: "semantic" });
    for (const signal of SIGNALS) await reportWith(`Annalist without ${signal}`, { weights: { [signal]: 0 } });
  }
  // As `annalist serve` makes them.
  for (const space of spaces) await space.compress({ keep: 10 });
  await reportWith("Annalist with summaries");
  await memory.close();

  if (flags["no-peers"] || !embedder) return;
  await report("BM25 and embeddings", await baseline(conversations, embedder));
  await report("Mem0 OSS", await mem0(conversations, embedder));
}

for (const path of paths) {
  const conversations = readDataSet(resolve(process.env.INIT_CWD ?? ".", path));
  const questions = conversations.flatMap(({ questions }) => questions).length;
  console.log(
    `\n${path}: ${conversations.length} conversations, ${questions} questions, ${embedder?.id ?? "no embedder"}`,
  );
  await measure(conversations);
}
await models.close();
if (flags.languages) await benchLanguages();
