import { type Damaged, messageOf } from "@annalist/core";
import { hasCode } from "./problem.tsx";
import { shared } from "./shared.ts";

// Damage that any request of this tab has met. It stays on every page until a later verification finds the space whole.

const KEY = "annalist-damage";
const known = shared<Damaged>(JSON.parse(sessionStorage.getItem(KEY) ?? "[]"));

export const useDamage = known.use;
export const knownDamage = known.get;

function keep(damage: Damaged): void {
  if (JSON.stringify(damage) === JSON.stringify(known.get())) return;
  sessionStorage.setItem(KEY, JSON.stringify(damage));
  known.set(damage);
}

/** Takes note of an error, or of a result that had to leave spaces out. */
export function noteDamage(outcome: unknown): void {
  // Such an error starts with its space's name, in which no space follows a colon.
  const [message, space] = (hasCode(outcome, "corrupt") && /^(.+?): .*/s.exec(messageOf(outcome))) || [];
  const met: Damaged = message && space ? [{ space, message }] : (Object(outcome).damaged ?? []);
  keep([...known.get(), ...met.filter((it) => known.get().every(({ space }) => space !== it.space))]);
}

/** Puts what a check has found in place of the findings that it has looked into. */
export function reviseDamage(checked: Damaged, found: Damaged = []): void {
  const spaces = new Set([...checked, ...found].map(({ space }) => space));
  keep([...found, ...known.get().filter(({ space }) => !spaces.has(space))]);
}
