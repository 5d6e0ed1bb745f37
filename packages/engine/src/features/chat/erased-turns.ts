import { type Draft, fingerprint, isDate, label, millis } from "@annalist/core";
import type { Reader } from "../../kernel/index.ts";
import type { StoredTurn } from "./stored-turns.ts";

// What was erased must not come back when its chat is sent again.

/** How many turns of an abandoned branch may lie between two neighbours in a list. */
const BRANCH = 200;

/** For each turn of a list, whether it was erased. One with another id and time than the erased turn had is said anew. */
export async function erasedTurns(
  reader: Reader,
  { session, restamped }: { session: string; restamped: boolean },
  turns: Draft[],
): Promise<boolean[]> {
  function stampsOf({ source, validFrom }: Draft): (string | number)[] {
    const stamps = [source?.fingerprint ?? [], validFrom && !isDate(validFrom) ? millis(validFrom) : []].flat();
    return restamped || stamps.length === 0 ? [...stamps, "distinct", "common"] : stamps;
  }
  const erased = await reader.erasedAmong(() =>
    turns.flatMap((turn) => [
      ...stampsOf(turn).map((stamp) => fingerprint.turn(session, turn, stamp)),
      ...fingerprint.inForks(turn),
    ]),
  );
  if (erased.size === 0) return [];
  const found = turns.map(
    (turn) =>
      fingerprint.inForks(turn).find((it) => erased.has(it)) ??
      stampsOf(turn).find((stamp) => erased.has(fingerprint.turn(session, turn, stamp))),
  );
  return found.map((stamp, index) => Boolean(stamp === "common" ? (found[index - 1] ?? found[index + 1]) : stamp));
}

/** The places in a list whose turns the session lacks, and where it once had a turn. This needs no fingerprint. */
export async function erasedGaps(
  reader: Reader,
  session: string,
  matches: (StoredTurn | undefined)[],
): Promise<Set<number>> {
  const erased = new Set<number>();
  let [gap, from] = [[] as number[], 0];
  for (const [index, match] of matches.entries()) {
    if (!match) {
      gap.push(index);
      continue;
    }
    const { created } = match.version;
    if (gap.length > 0) {
      const range = { order: "newest", limit: gap.length + (from ? BRANCH : 0) } as const;
      const marks = await reader.marks(label.session(session), range, created - 1);
      const between = marks.filter((revision) => revision > from);
      const ids = (await reader.clearEvents(between)).map(({ id }) => id);
      const left = ids.length > 0 ? await reader.count({ revision: created, ids }) : 0;
      if (left < ids.length) for (const place of gap) erased.add(place);
    }
    [gap, from] = [[], created];
  }
  return erased;
}
