// How often the right fact comes first, in five languages. docs/recall-benchmark.md has the method.

import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type EmbedderOption, openMemory } from "annalist";

const MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const CONVERTED = join(import.meta.dirname, "../../.servers/hub", MODEL);

/** Invented facts, each with the question at the same index that it answers. */
const languages: Record<string, { facts: string[]; questions: string[] }> = JSON.parse(
  readFileSync(new URL("languages.json", import.meta.url), "utf8"),
);

/**
 * Prints a row for each language, and returns its count.
 * The default is the recommended multilingual model: the copy that `infra/convert-models` made, else its download.
 */
export async function benchLanguages(
  embedder: EmbedderOption = existsSync(CONVERTED) ? { folder: CONVERTED } : { model: MODEL },
  print: (row: string) => void = console.log,
): Promise<Record<string, number>> {
  const dir = mkdtempSync(join(tmpdir(), "annalist-bench-"));
  const counts: Record<string, number> = {};
  try {
    const memory = await openMemory({ dir, embedder, reranker: "none", waitMs: Infinity });
    print(`The right fact first, with ${(await memory.status()).embedder}`);
    for (const [language, { facts, questions }] of Object.entries(languages)) {
      const space = memory.space(language);
      await space.rememberMany(facts.map((text) => ({ text })));
      let first = 0;
      for (const [index, question] of questions.entries()) {
        const { hits, degraded } = await space.recall(question, { limit: 1 });
        if (degraded[0]) throw new Error(`A degraded answer is not a measurement. ${degraded[0].message}`);
        if (hits[0]?.memory.text === facts[index]) first++;
      }
      counts[language] = first;
      print(`  ${language.padEnd(26)}${first} of ${questions.length}`);
    }
    await memory.close();
    return counts;
  } finally {
    rmSync(dir, { recursive: true });
  }
}
