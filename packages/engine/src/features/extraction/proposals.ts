import {
  compact,
  type Draft,
  dayAfter,
  draft as draftSchema,
  findQuote,
  isUntrusted,
  limits,
  type Memory,
  millis,
  parse,
  remainderOf,
  type Secrets,
  type Step,
  screen,
  type Version,
} from "@annalist/core";
import { decline, type Operation } from "./reply.ts";
import { forgettingOf } from "./requests.ts";
import { pick, type Shown } from "./shown.ts";
import { saidAt } from "./utterance.ts";

/** What the model asks for, in the store's own ids. */
export type Proposal = FactProposal | { type: "forget"; step: Step };

export interface FactProposal {
  type: "remember";
  draft: Draft;
  /** When the last of its turns was spoken. */
  said: string;
  /** The known fact that it is meant to supersede. */
  target?: Memory;
}

const LONGEST_FACT = 1_000;

export function proposalOf(
  operation: Operation,
  shown: Shown,
  metadata: Draft["metadata"],
  secrets?: Secrets,
): Proposal {
  const { op, id, sources: names, quote, why = "the model turned it down", ...content } = operation;
  if (op === "nothing") decline(why);
  if (op === "forget") return { type: "forget", step: forgettingOf(operation, shown) };
  if (content.text.length > LONGEST_FACT) decline(`it is longer than ${LONGEST_FACT} characters`);

  const [target] = op === "supersede" ? pick(shown.known, [id]) : [];
  if (op === "supersede" && !target && (id !== undefined || content.key === undefined)) {
    decline("it supersedes no memory that the model was shown");
  }
  const turns = turnsNamed(names, shown);
  const last = turns.at(-1) as Version;
  const said = saidAt(last);
  const tags = new Set([...turns.flatMap((turn) => turn.content.tags ?? []), ...(content.tags ?? [])]);
  const draft = compact({
    ...content,
    ...timesOf(content, said),
    expiresAt: content.expiresAt && expiryOf(content.expiresAt, said),
    tags: tags.size > 0 ? [...tags].slice(0, limits.tags) : undefined,
    session: last.session,
    derivedFrom: [...turns.map(({ standing }) => standing.id), ...pick(shown.known, names).map((fact) => fact.id)],
    source: isUntrusted(last.content) ? { trust: "untrusted" } : undefined,
    metadata,
  });
  const screened = screen(secrets, draft, "refuse").value;
  return {
    type: "remember",
    draft: parse(draftSchema, compact({ ...screened, quote: usable(quote, turns) })),
    said,
    target,
  };
}

/** The turns that a fact rests on, in order: those that the model names, or else all the new ones. */
function turnsNamed(names: string[], shown: Shown): Version[] {
  const earlier = pick(shown.earlier, names);
  const turns = pick(shown.turns, names);
  if (turns.length > 0) return [...earlier, ...turns];
  return earlier.length > 0 ? decline("it is based only on turns that were read before") : [...shown.turns.values()];
}

function timesOf(
  { validFrom: given, validTo }: Pick<Operation, "validFrom" | "validTo">,
  said: string,
): Partial<Draft> {
  // The day of the turn says no more than the turn's own time does.
  const validFrom = given && !given.startsWith(said.slice(0, 10)) ? given : said;
  // What is over, and began nobody knows when, has no place among a key's values.
  const isUndated = validTo !== undefined && millis(validTo) <= millis(validFrom);
  return isUndated ? { validFrom: said, validTo: undefined, key: undefined } : { validFrom };
}

/** "Until today" holds for the rest of the day, and a bare date would be its first moment. */
function expiryOf(expiresAt: string, said: string): string {
  return expiresAt === said.slice(0, 10) ? dayAfter(expiresAt).slice(0, 10) : expiresAt;
}

/** A fact is worth more than its passage, so a quote that is in none of its turns is left out. */
function usable(quote: string | undefined, turns: Version[]): string | undefined {
  return quote && turns.some(({ content }) => findQuote(remainderOf(content), quote).length > 0) ? quote : undefined;
}
