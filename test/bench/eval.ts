// npm run eval: multi-session stories through the public API. docs/life-cycle.md has the method.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Memory, type MemoryStore, openMemory, type Space } from "annalist";
import { countTokens } from "gpt-tokenizer-4/encoding/o200k_base";
import { type Beat, MEASURES, STORIES, type Story } from "./stories.ts";

const WEEK = 7 * 86_400_000;
const BUDGET = 300;
/** Other facts in each space, so that the profile cannot hold them all and recall has to choose. */
const BACKGROUND = ["book", "film", "recipe", "podcast", "shop", "city guide", "board game", "meeting note"].flatMap(
  (thing) =>
    ["saved", "shared", "skipped", "rated", "asked about"].flatMap((verb) =>
      ["gardening", "history", "travel", "music", "running"].map((topic) => ({
        text: `Once ${verb} a ${thing} on ${topic}`,
        tags: ["background"],
      })),
    ),
);

const holds =
  (words: string) =>
  (memory: Memory): boolean =>
    memory.text.toLowerCase().includes(words.toLowerCase());
const isFact = ({ kind, tags }: Memory): boolean => (kind === "semantic" || kind === "procedural") && !tags;
const everything = async (space: Space): Promise<Memory[]> => (await space.list({ limit: 10_000 })).memories;

/** Someone who acts on what was said, once it has been observed. */
type Agent = (space: Space, beat: Beat) => Promise<unknown>;

async function removing(space: Space, beat: Beat): Promise<void> {
  const all = await everything(space);
  if ("erase" in beat) await space.erase(all.filter(holds(beat.erase)).map(({ id }) => id));
  if ("forget" in beat) for (const { id } of all.filter(isFact).filter(holds(beat.forget))) await space.forget(id);
}

const AGENTS: Record<string, Agent> = {
  "append only": async (space, beat) => "fact" in beat && beat.fact && space.remember({ text: beat.fact }),
  async scripted(space, beat) {
    if (!("fact" in beat) || !beat.fact) return removing(space, beat);
    if (!("corrects" in beat)) return space.remember({ text: beat.fact, key: beat.key });
    const wrong = (await everything(space)).filter(isFact).find(holds(beat.corrects));
    return wrong && space.revise(wrong.id, { text: beat.fact });
  },
  ...(process.env.ANNALIST_CHAT_URL && { extracted: removing }),
};

async function play(
  memory: MemoryStore,
  clock: { now: number },
  name: string,
  { space: owner, sessions }: Story,
): Promise<void> {
  const space = memory.space(owner);
  await space.rememberMany(BACKGROUND);
  for (const [index, beats] of sessions.entries()) {
    clock.now += WEEK;
    for (const beat of beats) {
      const messages = [
        { role: "user", text: beat.says },
        { role: "assistant", text: "Noted." },
      ];
      await space.observe({ session: `week ${index + 1}`, messages });
      await AGENTS[name]?.(space, beat);
    }
    const jobs = [...(name === "extracted" ? [await space.extract()] : []), await space.compress({ keep: 4 })];
    for (const { message } of jobs.flatMap(({ failures }) => failures)) console.error(`${owner}: ${message}`);
  }
}

async function score(name: string): Promise<Record<string, string>> {
  const dir = mkdtempSync(join(tmpdir(), "annalist-eval-"));
  const clock = { now: Date.UTC(2026, 0, 1) };
  const memory = await openMemory({ dir, clock: () => clock.now, waitMs: Infinity });
  const checks = new Map<string, boolean[]>(
    ["write correctness", ...MEASURES, "scope isolation"].map((it) => [it, []]),
  );
  const cost = { tokens: 0, stored: 0, writing: -performance.now(), asking: 0, questions: 0, stale: 0 };
  for (const story of STORIES) await play(memory, clock, name, story);
  await memory.catchUp();
  cost.writing += performance.now();
  await memory.space("warm-up").context("load the tokenizer");

  for (const story of STORIES) {
    const space = memory.space(story.space);
    const all = await everything(space);
    const facts = all.filter(isFact);
    // Each fact that should hold is there once, and each that is there should be.
    const extra = facts.filter((fact) => !story.facts.some((words) => holds(words)(fact)));
    checks
      .get("write correctness")
      ?.push(...story.facts.map((words) => facts.filter(holds(words)).length === 1), ...extra.map(() => false));

    for (const { measure, asks, has, lacks, gone } of story.questions) {
      const started = performance.now();
      const { memories, tokens, degraded } = await space.context(asks, { maxTokens: BUDGET });
      if (degraded[0]) throw new Error(`A degraded answer is not a measurement. ${degraded[0].message}`);
      cost.asking += performance.now() - started;
      cost.tokens += tokens;
      cost.stored += countTokens(all.map(({ text }) => text).join("\n"));
      cost.questions++;
      const shows = (words: string | undefined, among = memories): boolean =>
        words !== undefined && among.some(holds(words));
      checks.get(measure)?.push((!has || shows(has)) && !shows(lacks, memories.filter(isFact)) && !shows(gone));
      if (shows(lacks)) cost.stale++;

      for (const other of STORIES.filter((it) => it !== story && has)) {
        const { memories } = await memory.space(other.space).context(asks, { maxTokens: BUDGET });
        checks.get("scope isolation")?.push(!shows(has, memories));
      }
    }
  }
  await memory.close();
  rmSync(dir, { recursive: true });

  const mean = (total: number): string => (total / cost.questions).toFixed(0);
  return {
    ...Object.fromEntries(
      [...checks].map(([name, results]) => [name, `${results.filter(Boolean).length}/${results.length}`]),
    ),
    "contexts that still quote what is outdated": String(cost.stale),
    "tokens in a context": mean(cost.tokens),
    "tokens in its space": mean(cost.stored),
    "ms for a context": mean(cost.asking),
    "seconds to write and index": (cost.writing / 1_000).toFixed(1),
  };
}

const table: Record<string, Record<string, string>> = {};
for (const name of Object.keys(AGENTS)) {
  for (const [row, figure] of Object.entries(await score(name))) table[row] = { ...table[row], [name]: figure };
}
console.table(table);
