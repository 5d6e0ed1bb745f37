// npm run eval: from raw chat to the current truth. docs/contributing/measuring.md has the method.

import { parseArgs } from "node:util";
import type { LanguageModel } from "annalist";
import { chooseChat } from "../../packages/annalist/src/chat-options.ts";
import { HARD } from "./eval/hard-stories.ts";
import { countingQuotes } from "./eval/quotes.ts";
import { MEASURES, type Settings, score } from "./eval/score.ts";
import { scriptedModel } from "./eval/scripted-model.ts";
import { HELD_OUT, TUNING } from "./eval/stories.ts";
import type { Story } from "./eval/story.ts";
import { scratch } from "./speed/rig.ts";

const { values: flags } = parseArgs({
  options: { only: { type: "string" }, verbose: { type: "boolean" } },
});
const all = [...TUNING, ...HELD_OUT, ...HARD];
const { chat: real } = chooseChat({});
const columns: Record<string, [Story[], LanguageModel?]> = real
  ? { tuning: [TUNING, real], "held-out": [HELD_OUT, real], hard: [HARD, real] }
  : { "no model": [all], scripted: [all, scriptedModel(all)] };

const onExchange: Settings["onExchange"] = (said, { changes, declined, failures }) => {
  for (const { message } of failures) console.error(message);
  if (!flags.verbose) return;
  console.log(said);
  for (const { type, memory } of changes) console.log(`  ${type}: ${memory.text} (key: ${memory.key ?? "none"})`);
  for (const { text, why } of declined) console.log(`  declined: ${text} (${why})`);
};

const QUOTES = "a proposed fact has a usable quote";
const table: Record<string, Record<string, string>> = {};
for (const [name, [stories, model]] of Object.entries(columns)) {
  if (flags.only && flags.only !== name) continue;
  const { chat, quotes } = model ? countingQuotes(model) : {};
  const checks = await score(stories, { chat, extract: chat !== undefined, onExchange, dir: scratch() });
  for (const measure of MEASURES) {
    const some = checks.filter((check) => check.measure === measure);
    table[measure] = { ...table[measure], [name]: `${some.filter(({ passed }) => passed).length} of ${some.length}` };
  }
  if (quotes) table[QUOTES] = { ...table[QUOTES], [name]: `${quotes.usable} of ${quotes.facts}` };
  const failed = checks
    .filter(({ passed }) => !passed)
    .map((it) => `Failed in ${it.story}, "${it.asks}": ${it.measure}`);
  if (flags.verbose) for (const line of new Set(failed)) console.log(line);
}
console.table(table);
