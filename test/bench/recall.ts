// npm run bench:recall -- FILE, where FILE is LoCoMo's locomo10.json or a part of it. docs/recall.md has the method.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { type Degraded, type Memory, openMemory, type Space } from "annalist";
import { countTokens } from "gpt-tokenizer-4/encoding/o200k_base";
import { CATEGORIES, readLocomo } from "./locomo.ts";

const SIGNALS = ["neighbours", "session", "speaker", "date", "length", "recency"] as const;

const [path] = process.argv.slice(2);
if (!path) {
  console.error("Usage: npm run bench:recall -- path/to/locomo10.json");
  process.exit(2);
}
const conversations = readLocomo(resolve(process.env.INIT_CWD ?? ".", path));
const dir = mkdtempSync(join(tmpdir(), "annalist-bench-"));
process.on("exit", () => rmSync(dir, { recursive: true }));
const memory = await openMemory({ dir, waitMs: Infinity });

for (const [index, { sessions }] of conversations.entries()) {
  console.error(`Loading conversation ${index + 1} of ${conversations.length}`);
  for (const session of sessions) await memory.space(`locomo:${index}`).observe(session);
  await memory.catchUp();
}
const questions = conversations.flatMap(({ questions }, conversation) =>
  questions.map((question) => ({ ...question, conversation, space: memory.space(`locomo:${conversation}`) })),
);

const mean = (numbers: number[]): number => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
const row = (label: string, figure: string, note = ""): void =>
  console.log(`${label.padEnd(28)}${figure.padEnd(8)}${note}`.trimEnd());

/** For each question, the share of its evidence that is in the answer. */
async function measure(
  answer: (space: Space, question: string) => Promise<{ memories: Memory[]; degraded: Degraded }>,
): Promise<number[]> {
  const shares: number[] = [];
  for (const { space, question, evidence } of questions) {
    const { memories, degraded } = await answer(space, question);
    if (degraded[0]) throw new Error(`A degraded answer is not a measurement. ${degraded[0].message}`);
    shares.push(
      evidence.filter((turn) => memories.some(({ metadata }) => metadata?.turn === turn)).length / evidence.length,
    );
  }
  return shares;
}

function recallAt10(options?: Parameters<Space["recall"]>[1]): Promise<number[]> {
  return measure(async (space, question) => {
    const { hits, degraded } = await space.recall(question, { limit: 10, ...options });
    return { memories: hits.map((hit) => hit.memory), degraded };
  });
}

const { embedder } = await memory.status();
const shares = await recallAt10();
const part = (label: string, belongs: (question: (typeof questions)[number]) => boolean): void => {
  const some = shares.filter((_, index) => belongs(questions[index] as (typeof questions)[number]));
  row(label, mean(some).toFixed(3), `${some.length} questions`);
};
console.log(`Embedder: ${embedder}\n`);
part("recall@10", () => true);
for (const [number, name] of Object.entries(CATEGORIES)) {
  part(`  ${name}`, ({ category }) => category === Number(number));
}
for (const index of conversations.keys()) {
  part(`  conversation ${index + 1}`, ({ conversation }) => conversation === index);
}

console.log("\nWith one signal off, and so what it adds");
async function without(label: string, options: Parameters<typeof recallAt10>[0]): Promise<void> {
  const score = mean(await recallAt10(options));
  const added = mean(shares) - score;
  row(`  ${label}`, score.toFixed(3), `${added < 0 ? "-" : "+"}${Math.abs(added).toFixed(3)}`);
}
if (embedder !== "none") {
  await without("semantic (keywords only)", { mode: "keyword" });
  await without("keywords (semantic only)", { mode: "semantic" });
}
for (const signal of SIGNALS) await without(signal, { weights: { [signal]: 0 } });

const tokens: number[] = [];
const inContext = await measure(async (space, question) => {
  const context = await space.context(question);
  tokens.push(context.tokens);
  return context;
});
const transcripts = conversations.map(({ sessions }) =>
  countTokens(
    sessions.flatMap(({ messages }) => messages.map(({ speaker, text }) => `${speaker}: ${text}`)).join("\n"),
  ),
);
const whole = mean(questions.map(({ conversation }) => transcripts[conversation] ?? 0));
console.log("\nA context with the default budget");
row(
  "  tokens",
  mean(tokens).toFixed(0),
  `${((100 * mean(tokens)) / whole).toFixed(1)}% of the conversation's ${whole.toFixed(0)}`,
);
row("  evidence in it", mean(inContext).toFixed(3));
await memory.close();
