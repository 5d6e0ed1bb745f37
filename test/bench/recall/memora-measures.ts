// docs/contributing/measuring.md defines the measures.

import type { Space } from "annalist";
import { contextOf, type Line, type Options } from "./annalist.ts";
import { IDLE_REQUESTS } from "./idle-requests.ts";
import { mean } from "./measures.ts";
import type { Person, Piece } from "./memora.ts";

const MEASURES = ["evidence", "sums", "stale only", "stale unmarked", "false marks", "idle tokens"] as const;

/** For each measure, the values that it is the mean of. */
export type Samples = Record<(typeof MEASURES)[number], number[]>;

export async function samplesOf(person: Person, space: Space, options: Options): Promise<Samples[]> {
  const samples: Samples[] = [];
  for (const question of person.questions) {
    samples.push(judge(question, person.changes, (await contextOf(space, question.text, options)).lines));
  }
  for (const request of IDLE_REQUESTS) {
    samples.push({ ...none(), "idle tokens": [(await contextOf(space, request, options)).tokens] });
  }
  return samples;
}

/** What the context for one question adds to each measure. */
export function judge(
  { category, evidence }: Person["questions"][number],
  changes: Person["changes"],
  lines: Line[],
): Samples {
  const shown = (piece: Piece): boolean => lines.some(({ turn }) => piece.includes(turn));
  const marked = (piece: Piece): boolean =>
    lines.some(({ turn, text }) => piece.includes(turn) && text.includes("OUTDATED"));
  const share = evidence.length > 0 ? [evidence.filter(shown).length / evidence.length] : [];
  const stale = changes.filter(({ old }) => shown(old));
  const unchanged = evidence.flat().filter((turn) => shown([turn]) && !changes.some(({ old }) => old.includes(turn)));
  return {
    ...none(),
    [category === "reasoning" ? "sums" : "evidence"]: share,
    "stale only": stale.map((change) => Number(!marked(change.old) && !shown(change.new))),
    "stale unmarked": stale.map(({ old }) => Number(!marked(old))),
    "false marks": unchanged.map((turn) => Number(marked([turn]))),
  };
}

/** Each measure as text, which is empty where there was nothing to measure. */
export function meansOf(samples: Samples[]): Record<string, string> {
  return Object.fromEntries(
    MEASURES.map((measure) => {
      const values = samples.flatMap((sample) => sample[measure]);
      return [measure, mean(values, measure === "idle tokens" ? 0 : 3)];
    }),
  );
}

function none(): Samples {
  return { evidence: [], sums: [], "stale only": [], "stale unmarked": [], "false marks": [], "idle tokens": [] };
}
