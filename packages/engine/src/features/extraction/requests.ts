import {
  canAsk,
  findQuote,
  forgetHintsIn,
  forgetRequestsIn,
  label,
  overlaps,
  remainderOf,
  repeaterOf,
  type Step,
  sentencesWhere,
  type TextRange,
  uncutOf,
  type Version,
  wordsAt,
} from "@annalist/core";
import type { Reader } from "../../kernel/index.ts";
import { requestStep } from "../forgetting/plan.ts";
import { takenBy } from "../forgetting/sources.ts";
import { decline, type Operation } from "./reply.ts";
import { pick, type Shown } from "./shown.ts";

// A model judges what a request means. Whether there is one is never left to the model alone.

/** The requests among some turns whose wording found no target, each with only its own words for a text. */
export async function unclearRequests(reader: Reader, turns: Version[]): Promise<Version[]> {
  const unclear: Version[] = [];
  for (const turn of turns) {
    const { id } = turn.standing;
    const own = takenBy(id, turn);
    const requests = own.length > 0 ? forgetRequestsIn(uncutOf(turn.content).text) : [];
    if (!requests.some(({ about }) => about.type === "topic")) continue;
    const [oldest] = await reader.rows({ labels: [label.forgottenWith(id)], limit: 1 });
    if (oldest?.standing.id === id) unclear.push({ ...turn, content: { ...turn.content, text: wordsAt(turn, own) } });
  }
  return unclear;
}

/** The step for a model's `forget`, as that of the request which it obeys. */
export function forgettingOf(operation: Operation, shown: Shown): Step {
  const names = [operation.id, ...operation.sources];
  const { turn, own } = requestOf(operation, shown);
  const asked = wordsAt(turn, own);
  const facts = pick(shown.known, names);
  const isNamed = repeaterOf(asked, "forget remember memory delete erase remove");
  const named = [...shown.known.values()].filter(({ text }) => isNamed(text));
  if (named.length > 0 && facts.some((fact) => !named.includes(fact))) decline("the request names another fact");

  const repeats = repeaterOf([asked, operation.text, ...facts.map(({ text }) => text)].join("\n"), "");
  const earlier = [...pick(shown.earlier, names), ...pick(shown.turns, names)].filter(
    (it) => it.created < turn.created,
  );
  const passages = earlier.flatMap(({ standing: { id }, content }) => {
    const ranges = sentencesWhere(remainderOf(content), repeats);
    return ranges.length > 0 ? ranges.map((range) => ({ id, ...range })) : { id };
  });
  return requestStep(turn, own, [...facts.map(({ id }) => ({ id })), ...passages]);
}

/** The last passage of a trusted person's new turn that speaks of forgetting, and that the model quotes or names. */
function requestOf({ quote, sources }: Operation, { turns }: Shown): { turn: Version; own: TextRange[] } {
  const named = pick(turns, sources);
  for (const turn of (quote || named.length === 0 ? [...turns.values()] : named).toReversed()) {
    if (!canAsk(turn.content)) continue;
    const taken = takenBy(turn.standing.id, turn);
    if (taken.length > 0 && turn.content.text === wordsAt(turn, taken)) return { turn, own: taken };
    const text = remainderOf(turn.content);
    const quoted = quote === undefined ? [{ start: 0, end: text.length }] : findQuote(text, quote);
    const hints = forgetHintsIn(text).filter((hint) => quoted.some((range) => overlaps(range, hint)));
    if (hints.length > 0) return { turn, own: quote === undefined ? hints : hints.map((it) => widened(it, quoted)) };
  }
  return decline("no trusted user's turn asked to forget it");
}

function widened(range: TextRange, others: TextRange[]): TextRange {
  const all = [range, ...others.filter((it) => overlaps(it, range))];
  return { start: Math.min(...all.map(({ start }) => start)), end: Math.max(...all.map(({ end }) => end)) };
}
