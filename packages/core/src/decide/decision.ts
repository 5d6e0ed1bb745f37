import { AnnalistError } from "../model/errors.ts";
import type { Decision, Standing } from "../model/event.ts";
import { compact } from "../model/fields.ts";
import { end, millis } from "../model/time.ts";
import type { Version } from "../model/version.ts";

// The parts that decisions are made of.

/** What a decision needs from outside: the time, and ids that nothing has yet. */
export interface DecisionContext {
  now: string;
  newId(): string;
}

/** Whether a decision changes nothing, and is worth recording only as the receipt for an idempotency key. */
export function isReceipt({ data }: Decision): boolean {
  return data.type === "confirmed" || (data.type === "erased" && data.ids.length === 0);
}

export function confirm({ standing: { id, version } }: Version): Decision {
  return { data: { type: "confirmed", id, version } };
}

export function bumpVersion(standing: Standing, changes: Partial<Standing>): Standing {
  return compact({ ...standing, ...changes, version: standing.version + 1 });
}

/** The new standings of those that are not so already. */
export function markForgotten(versions: Version[], forgotten: boolean): Standing[] {
  return versions
    .filter(({ standing }) => (standing.forgotten ?? false) !== forgotten)
    .map(({ standing }) => bumpVersion(standing, { forgotten: forgotten || undefined }));
}

export function checkInterval(validFrom: string, validTo: string | undefined): void {
  if (end(validTo) <= millis(validFrom)) {
    throw new AnnalistError("invalid", `validTo: ${validTo} must be later than validFrom, which is ${validFrom}`);
  }
}

export function joined(...lists: (string[] | undefined)[]): string[] | undefined {
  const ids = [...new Set(lists.flatMap((list) => list ?? []))];
  return ids.length > 0 ? ids : undefined;
}
