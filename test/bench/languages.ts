// How often the right memory comes first, in eight languages. docs/contributing/measuring.md has the method.

import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type EmbedderOption, openMemory, type Space } from "annalist";

const FOLDER = join(import.meta.dirname, "languages");

/** A text, and the question that it answers, unless it is there to distract. */
type Line = [text: string, question?: string];

/** A file has a paragraph of facts, and then one for each chat. All the files tell the same story, line by line. */
function storyIn(language: string): Line[][] {
  const paragraphs = readFileSync(join(FOLDER, `${language}.txt`), "utf8")
    .trim()
    .split("\n\n");
  return paragraphs.map((paragraph) => paragraph.split("\n").map((line) => line.split(" | ") as Line));
}

/** How many questions get the right memory. */
interface Counts {
  asked: number;
  first: number;
  inThree: number;
  /** As the first hit, when the question is put in English. */
  fromEnglish: number;
}

async function measure(space: Space, story: Line[][]): Promise<Counts> {
  const [facts = [], ...chats] = story;
  await space.rememberMany(facts.map(([text]) => ({ text })));
  for (const [index, turns] of chats.entries()) {
    const messages = turns.map(([content], turn) => ({ role: turn % 2 ? "assistant" : "user", content }));
    await space.observe({ session: `chat-${index}`, messages });
  }
  async function placeOf(text: string, question = ""): Promise<number> {
    const { hits, degraded } = await space.recall(question, { limit: 3 });
    if (degraded[0]) throw new Error(`A degraded answer is not a measurement. ${degraded[0].message}`);
    return hits.findIndex(({ memory }) => memory.text === text);
  }
  const english = storyIn("en").flat();
  const counts: Counts = { asked: 0, first: 0, inThree: 0, fromEnglish: 0 };
  for (const [index, [text, question]] of story.flat().entries()) {
    if (!question) continue;
    const place = await placeOf(text, question);
    counts.asked++;
    if (place === 0) counts.first++;
    if (place >= 0) counts.inThree++;
    if ((await placeOf(text, english[index]?.[1])) === 0) counts.fromEnglish++;
  }
  return counts;
}

/** Prints a row for each language, and returns its counts. The variables choose the embedder, unless one is given. */
export async function benchLanguages(
  embedder?: EmbedderOption,
  print: (row: string) => void = console.log,
): Promise<Record<string, Counts>> {
  const dir = mkdtempSync(join(tmpdir(), "annalist-bench-"));
  const memory = await openMemory({ dir, embedder, waitMs: Infinity });
  const printRow = (...cells: unknown[]): void => print(cells.map((cell) => String(cell).padEnd(14)).join(""));
  const all: Record<string, Counts> = {};
  try {
    printRow("language", "asked", "first", "in three", "first, asked in English");
    for (const language of readdirSync(FOLDER).map((file) => file.replace(".txt", ""))) {
      all[language] = await measure(memory.space(language), storyIn(language));
      printRow(language, ...Object.values(all[language]));
    }
    return all;
  } finally {
    await memory.close();
    rmSync(dir, { recursive: true });
  }
}
