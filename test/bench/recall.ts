// npm run bench:recall -- FILE, where FILE is LoCoMo's locomo10.json or a part of it. docs/recall.md has the method.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { openMemory } from "annalist";
import { CATEGORIES, readLocomo } from "./locomo.ts";

const [path] = process.argv.slice(2);
if (!path) {
  console.error("Usage: npm run bench:recall -- path/to/locomo10.json");
  process.exit(2);
}
const conversations = readLocomo(resolve(process.env.INIT_CWD ?? ".", path));
const dir = mkdtempSync(join(tmpdir(), "annalist-bench-"));
process.on("exit", () => rmSync(dir, { recursive: true }));
const memory = await openMemory({ dir, waitMs: Infinity });

const scores: { category: number; score: number }[] = [];
for (const [index, { sessions, questions }] of conversations.entries()) {
  console.error(`Conversation ${index + 1} of ${conversations.length}`);
  const space = memory.space(`locomo:${index}`);
  for (const session of sessions) await space.observe(session);
  for (const { question, category, evidence } of questions) {
    const { hits, degraded } = await space.recall(question, { limit: 10 });
    if (degraded[0]) throw new Error(`A degraded answer is not a measurement. ${degraded[0].message}`);
    const found = evidence.filter((turn) => hits.some(({ memory }) => memory.metadata?.turn === turn));
    scores.push({ category, score: found.length / evidence.length });
  }
}

function report(label: string, some: typeof scores): void {
  const mean = some.reduce((sum, { score }) => sum + score, 0) / some.length;
  console.log(`${label.padEnd(14)}${mean.toFixed(3)}  (${some.length} questions)`);
}
console.log(`Embedder: ${(await memory.status()).embedder}`);
report("recall@10", scores);
for (const [number, name] of Object.entries(CATEGORIES)) {
  report(
    `  ${name}`,
    scores.filter(({ category }) => category === Number(number)),
  );
}
await memory.close();
