import { isBySame, QUESTION_TURNS, rulesFor, type Secrets, type Spoken, screen } from "@annalist/core";
import { yieldIfDue } from "../../kernel/index.ts";
import type { Turn } from "./listed-turns.ts";
import { type StoredTurn, saidIn } from "./stored-turns.ts";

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
    const asked = screenedAfter(undefined, turn, secrets);
    const place = placeOf([turn, asked], spoken.slice(index + 1), stored);
    // What was redacted stays so, whatever has become of its question.
    if (stored[place]?.words === saidIn(asked.value).words) screened.set(turn, asked);
    else {
      const earlier = stored.slice(0, place).map(({ version }) => version.content);
      screened.set(turn, screenedAfter(place < stored.length ? earlier : [...earlier, ...before], turn, secrets));
    }
  }
  return turns.map((turn) => screened.get(turn) ?? turn);
}

function screenedAfter(before: Spoken[] | undefined, turn: Turn, secrets: Secrets | undefined): Turn {
  const rules = rulesFor(secrets, turn.value, before);
  if (rules === secrets) return turn;
  const { value, redacted } = screen(rules, turn.value, "redact");
  return redacted ? { value, redacted: [...new Set([...(turn.redacted ?? []), ...redacted])] } : turn;
}

/** Where a session has a turn in any of its wordings, as its id or what `follows` it shows. A new turn is at the end. */
function placeOf(wordings: Turn[], follows: Turn[], stored: StoredTurn[]): number {
  const forms = wordings.map(({ value }) => saidIn(value));
  const distance = follows.findIndex(({ mayGiveSecret }) => !mayGiveSecret);
  const next = follows[distance] && saidIn(follows[distance].value);
  const place = stored.findLastIndex(({ identity, words }, index) =>
    forms.some(
      (form) =>
        (identity !== undefined && identity === form.identity) ||
        (next && words === form.words && stored[index + 1 + distance]?.words === next.words),
    ),
  );
  return place < 0 ? stored.length : place;
}
