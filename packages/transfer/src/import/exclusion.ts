import { plain } from "./dates.ts";
import type { Exclusion } from "./source-item.ts";

const YES = /^(true|yes|y|1)$/i;
/** A database writes a time that was never set as zeros, as the year 1 or as 1970. */
const A_TIME = /^(?!0001-|1970-01-01).*[1-9]/;

/** The field's name, without case or punctuation, and the values that count. */
type Mark = [Exclusion, RegExp, RegExp];

const MARKS: Mark[] = [
  ["deleted", /^(is)?(deleted|removed|trashed|forgotten)$/, YES],
  ["deleted", /^(deleted|removed|trashed|forgotten)(at|on)$/, A_TIME],
  ["deleted", /^(state|status)$/, /^(deleted|trashed)$/i],
  ["deleted", /^state$/, /^invalidated$/i],
  ["withheld", /^(is)?(donotremember|temporarychat)$|^istemporary$/, YES],
];
/** These count only in a record with a product's id. Elsewhere they are about its subject, such as a paused subscription. */
const PRODUCT_MARKS: Mark[] = [
  ["deleted", /^(state|status|event)$/, /^(deleted?|removed|trashed|forgotten|invalidated)$/i],
  // OpenMemory keeps these from the agent.
  ["withheld", /^state$/, /^(paused|archived)$/i],
];

/** Whether a record's own fields say that it was deleted, or is not to be remembered. */
export function exclusionOf(fields: [string, unknown][]): Exclusion | undefined {
  const spelled = fields.map(([name, value]) => [name.toLowerCase().replace(/[^a-z]/g, ""), value] as const);
  const hasId = spelled.some(([name, it]) => /^(memory|uu)?id$/.test(name) && plain(it).length >= 16);
  return [...MARKS, ...(hasId ? PRODUCT_MARKS : [])].find(([, field, values]) =>
    spelled.some(([name, it]) => field.test(name) && values.test(plain(it))),
  )?.[0];
}
