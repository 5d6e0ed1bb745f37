import {
  AnnalistError,
  clip,
  compact,
  type Draft,
  detailsOf,
  draft as draftSchema,
  isFact,
  isPlainObject,
  isUntrusted,
  type Memory,
  millis,
  type Output,
  parse,
  screen,
  stemsOf,
  type Version,
} from "@annalist/core";
import type { LanguageModel } from "../ports/index.ts";
import { profile } from "../read/profile.ts";
import { recall } from "../read/recall.ts";
import { ask, ModelFailure, spokenIn } from "./conversations.ts";
import { aliasOf, extractionPrompt, operation, operationsIn, REPLY_SCHEMA, TURN_LENGTH } from "./extraction-prompt.ts";
import type { JobContext } from "./run-plan.ts";

export type Declined = Output<"extract">["declined"][number];

interface ExtractionResult {
  drafts: Draft[];
  declined: Declined[];
  /** The ids of the memories that the model was shown. */
  known: string[];
}

/** What a check of a proposed fact gives, or why it refused the fact. A fault of ours must not pass for a refusal. */
export function orRefusal<T>(check: () => T): T | string {
  try {
    return check();
  } catch (error) {
    if (error instanceof AnnalistError) return error.message;
    throw error;
  }
}

/** How many turns, and how many recalled facts, the model is shown at a time. */
export const SHOWN = 20;
const MOST_OPERATIONS = 50;
const LONGEST_FACT = 1_000;

/** Asks the model about some turns, and makes drafts of those of its answers that are well formed. */
export async function readTurns(
  context: JobContext,
  chat: LanguageModel,
  space: string,
  batch: Version[],
): Promise<ExtractionResult> {
  const spoken = batch.filter(spokenIn);
  if (spoken.length === 0) return { drafts: [], declined: [], known: [] };
  const known = await relatedTo(context, space, spoken);
  const reply = await ask(chat, extractionPrompt(known, spoken), { schema: REPLY_SCHEMA, signal: context.closing });
  const operations = operationsIn(reply);
  if (operations.length > MOST_OPERATIONS) {
    throw new ModelFailure(`the language model proposed more than ${MOST_OPERATIONS} operations`);
  }

  const last = spoken.at(-1) as Version;
  const origin = {
    session: last.session,
    derivedFrom: spoken.map(({ standing }) => standing.id),
    // A turn stamped by a fast clock must not hide its facts until then.
    validFrom: millis(last.standing.validFrom) < millis(last.recordedAt) ? last.standing.validFrom : last.recordedAt,
    metadata: { model: chat.id },
  };
  const quotedBy = quoting(known, spoken);

  /** The draft that an operation comes to, or why there is none. */
  function draftOf(fields: object): Draft | string {
    const { op, id, why = "the model turned it down", ...content } = parse(operation, fields);
    if (op === "nothing") return why;
    if (content.text.length > LONGEST_FACT) return `it is longer than ${LONGEST_FACT} characters`;
    const target = op === "supersede" ? known.find((it, index) => id === aliasOf(index) || id === it.id) : undefined;
    if (op === "supersede" && !target && (id !== undefined || content.key === undefined)) {
      return "it supersedes no memory that the model was shown";
    }
    // Under the same key it supersedes by date, so that an old turn slots in before what is known.
    const key = target?.key ?? content.key;
    const supersedes = target && target.key === undefined ? [target.id] : undefined;
    const quoted = quotedBy([content.text, ...Object.values(content.relation ?? {})].join(" "));
    const draft = { ...content, key, supersedes, ...origin, derivedFrom: [...origin.derivedFrom, ...quoted] };
    return parse(draftSchema, screen(context.secrets, compact(draft), "refuse").value);
  }

  const extraction: ExtractionResult = { drafts: [], declined: [], known: known.map(({ id }) => id) };
  for (const given of operations) {
    // Models write null or "" for what they have nothing to say about.
    const fields = Object.fromEntries(
      Object.entries(isPlainObject(given) ? given : {}).filter(([, it]) => (it ?? "") !== ""),
    );
    const draft = orRefusal(() => draftOf(fields));
    if (typeof draft !== "string") extraction.drafts.push(draft);
    else {
      const verdict = { text: typeof fields.text === "string" ? fields.text : "", why: draft };
      const { text, why } = screen(context.secrets, verdict, "redact").value;
      extraction.declined.push({ text: clip(text, 500).toWellFormed(), why: clip(why, 500).toWellFormed() });
    }
  }
  return extraction;
}

/** Finds the known memories whose own words a text repeats, so that erasing one of them erases that too. */
function quoting(known: Memory[], turns: Version[]): (text: string) => string[] {
  const said = new Set(stemsOf(turns.map(({ content }) => `${content.speaker ?? ""} ${content.text}`).join(" ")));
  const owned = known.map(({ id, text }) => {
    const details = new Set(stemsOf(detailsOf(text).join(" ")));
    return { id, details, terms: stemsOf(text).filter((term) => !said.has(term)) };
  });
  return (text) => {
    const terms = new Set(stemsOf(text));
    const weightIn = ({ terms: own, details }: (typeof owned)[number]): number =>
      own.reduce((sum, term) => sum + (terms.has(term) ? (details.has(term) ? 2 : 1) : 0), 0);
    return owned.filter((memory) => weightIn(memory) > 1).map(({ id }) => id);
  };
}

/** The facts that the turns recall, and then the profile. Untrusted ones are left out, since they could steer the model. */
async function relatedTo(context: JobContext, space: string, turns: Version[]): Promise<Memory[]> {
  const query = clip(turns.map(spokenIn).join("\n"), TURN_LENGTH);
  const { hits } = await recall(context, [space], {
    query,
    kind: ["semantic", "procedural"],
    limit: SHOWN,
    mode: "hybrid",
    rerank: false,
  });
  const { memories } = await profile(context, space, { maxChars: 2_000 });
  const all = new Map([...hits.map(({ memory }) => memory), ...memories].map((memory) => [memory.id, memory]));
  return [...all.values()].filter((memory) => isFact(memory) && !isUntrusted(memory)).slice(0, 1.5 * SHOWN);
}
