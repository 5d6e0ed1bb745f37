import { isBySame, QUESTION_TURNS, rulesFor, type Secrets, type Spoken, screen } from "@annalist/core";
import { yieldIfDue } from "../../kernel/index.ts";
import type { Turn } from "./listed-turns.ts";
import { type StoredTurn, saidIn } from "./stored-turns.ts";

/** How many turns in a row show where a list starts in its session. Fewer do if the session ends with them. */
const RUN = 3;

/** A list without the secrets that it gives in answer to a question. Its first turns answer what its session has. */
export async function screenAnswers(
  turns: Turn[],
  secrets: Secrets | undefined,
  readSession: () => Promise<StoredTurn[]>,
): Promise<Turn[]> {
  const spoken = turns.filter(({ value }) => value.text !== undefined);
  const screened = new Map<Turn, Turn>();
  let stored: StoredTurn[] | undefined;
  for (const [index, turn] of spoken.entries()) {
    if (!turn.mayGiveSecret) continue;
    await yieldIfDue();
    const before = spoken.slice(Math.max(index - QUESTION_TURNS, 0), index).map(({ value }) => value);
    if (index >= QUESTION_TURNS || before.some((it) => !isBySame(turn.value, it))) {
      screened.set(turn, screenedAfter(before, turn, secrets));
      continue;
    }
    stored ??= await readSession();
    const place = placeOf(spoken.slice(index, index + RUN), stored, secrets);
    const earlier = stored.slice(0, place).map(({ version }) => version.content);
    const asked = screenedAfter(undefined, turn, secrets);
    if (place === undefined) screened.set(turn, screenedAfter([...earlier, ...before], turn, secrets));
    // What was redacted stays so, whatever has become of its question.
    else if (stored[place]?.words === saidIn(asked.value).words) screened.set(turn, asked);
    else screened.set(turn, screenedAfter(earlier, turn, secrets));
  }
  return turns.map((turn) => screened.get(turn) ?? turn);
}

function screenedAfter(before: Spoken[] | undefined, turn: Turn, secrets: Secrets | undefined): Turn {
  const rules = rulesFor(secrets, turn.value, before);
  if (rules === secrets) return turn;
  const { value, redacted } = screen(rules, turn.value, "redact");
  return redacted ? { value, redacted: [...new Set([...(turn.redacted ?? []), ...redacted])] } : turn;
}

/** Where a session has the first of some turns, as its id shows or else their words, redacted or not. */
function placeOf(run: Turn[], stored: StoredTurn[], secrets: Secrets | undefined): number | undefined {
  const forms = run.map((turn) => [turn, screenedAfter(undefined, turn, secrets)].map(({ value }) => saidIn(value)));
  const identity = forms[0]?.[0]?.identity;
  const place = stored.findLastIndex((first, start) => {
    if (identity && identity === first.identity) return true;
    const there = stored.slice(start, start + RUN);
    return there.length > 1 && there.every(({ words }, step) => forms[step]?.some((form) => form.words === words));
  });
  return place < 0 ? undefined : place;
}
