import {
  AnnalistError,
  clip,
  type Extraction,
  effectsOf,
  idOf,
  inRuns,
  isFact,
  isPlainObject,
  isUntrusted,
  type Memory,
  type Request,
  type Standing,
  type Step,
  type Version,
} from "@annalist/core";
import {
  type Context,
  type LanguageModel,
  type Outcome,
  type Reader,
  read,
  readJointly,
  runPlan,
  type Stream,
} from "../../kernel/index.ts";
import { areUnchanged, ModelFailure, Refusal, spokenIn } from "../chat/ask-model.ts";
import { type Conversation, eachConversation, type Leftovers, type Scope } from "../chat/session-job.ts";
import { profileOf } from "../recall/profile.ts";
import { recall } from "../recall/recall.ts";
import type { Indexed } from "../search/indexer.ts";
import { type Answer, type Answers, answersTo, blamesTurns } from "./answers.ts";
import { noteFailure } from "./backlog.ts";
import { instructionsFor, versionOf } from "./instructions.ts";
import { Notes, noteOf } from "./notes.ts";
import { plansFor } from "./plans.ts";
import { TURN_LENGTH } from "./prompt.ts";
import { type Proposal, proposalOf } from "./proposals.ts";
import { repeatsOf } from "./repeats.ts";
import { parseOperation } from "./reply.ts";
import { unclearRequests } from "./requests.ts";
import { named } from "./shown.ts";
import { isExtracted, withSpeakers } from "./utterance.ts";
import { type Declined, groundOf, vet } from "./vet.ts";

/** How many new turns, and how many recalled facts, the model is shown at a time. */
export const SHOWN = 20;
/** How many current facts it is shown in all. */
export const KNOWN = 30;
/** How many turns from before those it is shown for context. */
export const EARLIER = 4;

/** The extraction of one session. */
interface Run extends Request<"extract"> {
  context: Context & Indexed;
  chat: LanguageModel;
  space: Stream;
  session: string;
  notes: Notes;
}

export async function extractSessions(
  context: Context & Indexed,
  space: Stream,
  request: Request<"extract"> & Scope,
): Promise<Extraction & Leftovers> {
  const chat = chatOf(context);
  const { actor = "extract", reason, replaces, instructions = instructionsFor(context, space) } = request;
  const result: Pick<Extraction, "turns" | "changes" | "declined"> = { turns: 0, changes: [], declined: [] };

  const leftovers = await eachConversation(context, space, "extract", request, async (conversation) => {
    const { session, attempt } = conversation;
    const reader = await read(context, space);
    const notes = await Notes.of(reader, conversation);
    const run: Run = { context, chat, space, session, notes, actor, reason, instructions, replaces };
    await commit(run, async () => notes.replacements(chat.id));

    const ids = await idsToRead(conversation, reader.revision);
    const places = new Map(ids.map((id, place) => [id, place]));
    const unread = new Set(ids.filter((id) => !notes.hasRead(id)));
    for (const some of inRuns([...unread], SHOWN)) {
      const batches = batchesOf(await turnsOf(run, some));
      for (let batch = batches.shift(); batch; batch = batches.shift()) {
        const [turns, first] = [batch, places.get(batch[0]?.standing.id as string) ?? 0];
        await attempt(async () => {
          const done = await readBatch(run, turns, ids.slice(Math.max(0, first - EARLIER), first)).catch((error) => {
            if (!blamesTurns(error) || turns.length === 1) throw error;
            batches.unshift(...inRuns(turns, Math.ceil(turns.length / 2)));
          });
          if (!done) return;
          result.changes.push(...(await changesOf(run, done.outcomes)));
          if (!done.isNoted) {
            // Another run may have read some of them meanwhile, and known nothing of the rest.
            const rest = turns.filter(({ standing }) => !notes.hasRead(standing.id));
            if (rest.length > 0 && rest.length < turns.length) batches.unshift(rest);
            return;
          }
          for (const { standing } of turns) unread.delete(standing.id);
          result.declined.push(...done.declined);
          if (done.refusal) throw Object.assign(new ModelFailure(done.refusal), { turn: turns[0]?.standing.id });
          result.turns += turns.length;
        });
      }
    }
    const firstUnread = places.get([...unread][0] as string) ?? ids.length;
    const open = ids.slice(Math.max(0, firstUnread - EARLIER));
    return { open: [...open, ...(await notes.naming(await read(context, space), open))], finished: unread.size === 0 };
  });
  if (leftovers.failures.length > 0) await noteFailure(context, space);
  const added = result.changes.flatMap(({ type, memory }) => (type === "remembered" ? memory.id : []));
  return { ...result, added, ...leftovers };
}

export function chatOf({ chat }: Context): LanguageModel {
  if (chat) return chat;
  const help = "set ANNALIST_CHAT_URL and ANNALIST_CHAT_MODEL";
  throw new AnnalistError("invalid", `extraction needs a language model; ${help}`);
}

/** The turns that show, and the requests that were forgotten by their own asking, in order. */
async function idsToRead({ turns, rowsAt }: Conversation, revision: number): Promise<string[]> {
  const all: { id: string; created: number }[] = [...turns];
  for await (const rows of rowsAt(revision)) {
    for (const { standing, created } of rows) if (isForgottenRequest(standing)) all.push({ id: standing.id, created });
  }
  return [...new Set(all.sort((a, b) => a.created - b.created).map(({ id }) => id))];
}

function isForgottenRequest({ id, causes = [] }: Standing): boolean {
  return causes.some((cause) => cause.id === id && cause.by === "request");
}

/** The model never sees trusted and untrusted turns together, so it cannot pass one's words off as the other's. */
export function batchesOf(turns: Version[]): Version[][] {
  return [false, true].flatMap((untrusted) => [
    ...inRuns(
      turns.filter(({ content }) => isUntrusted(content) === untrusted),
      TURN_LENGTH,
      (turn) => spokenIn(turn).length,
    ),
  ]);
}

/**
 * Asks the model about some turns and commits its answer, unless they have been changed or read meanwhile. If it refuses a
 * lone turn, that is noted. If it refuses several, the `Refusal` is thrown.
 */
async function readBatch(
  run: Run,
  batch: Version[],
  before: string[],
): Promise<{ outcomes: Outcome[]; declined: Declined[]; isNoted: boolean; refusal?: string }> {
  const { context, chat, space, session, notes } = run;
  // A turn that lost a passage after it was read has another id, and nothing new.
  const fresh = batch.filter(({ content }) => !content.replaces?.some((id) => notes.hasRead(id)));
  const requests = await askAboutRequests(run, fresh);
  const spoken = await askAboutTurns(run, fresh.filter(isShown), before);
  const refusal = spoken.refusal ?? requests.refusal;
  if (refusal && batch.length > 1) throw new Refusal(refusal);

  const metadata = { model: chat.id, instructionsVersion: versionOf(run.instructions) };
  const outcomes: Outcome[] = [];
  const declined: Declined[] = [];
  let seen = [...new Set([...batch, ...spoken.answers.flatMap(({ shown }) => [...shown.earlier.values()])])];
  async function apply(some: Answer[], more = (_: Step[]): Step[] => []): Promise<Outcome[]> {
    const operations = some.map(({ operation }) => operation);
    const propose = (it: unknown, index: number): Proposal =>
      proposalOf(parseOperation(it), (some[index] as Answer).shown, metadata, context.secrets);
    let refused: Declined[] = [];
    const done = await commit(run, async (reader) => {
      if (batch.some(({ standing }) => notes.hasRead(standing.id)) || !(await areUnchanged(reader, seen))) return [];
      const vetted = await vet(context, groundOf(context, reader), operations, propose, run.replaces);
      refused = vetted.declined;
      return [...vetted.steps, ...more(vetted.steps)];
    });
    outcomes.push(...done);
    declined.push(...refused);
    return done;
  }

  // These go first, so that no fact is drawn from what they take.
  for (const answer of [...requests.answers, ...spoken.answers].filter(isForgetting)) {
    const [outcome] = await apply([answer]);
    if (outcome) seen = await (await read(context, space, { asOf: outcome.revision })).find({ ids: seen.map(idOf) });
  }
  const facts = spoken.answers.filter((it) => !isForgetting(it));
  const reader = await read(context, space);
  const known = await reader.find({ ids: spoken.known });
  const repeated = await repeatsOf(reader, known.filter(isExtracted), batch);
  const remarks = { refused: refusal, repeats: repeated.size > 0 ? Object.fromEntries(repeated) : undefined };
  const noted = await apply(facts, (steps) => {
    const sources = steps.flatMap((step) => (step.type === "remember" && step.draft.derivedFrom) || []);
    const counts = batch.map(idOf).map((id) => [id, refusal ? null : sources.filter((it) => it === id).length]);
    return [noteOf(session, chat.id, Object.fromEntries(counts), remarks)];
  });
  return { outcomes, declined, isNoted: noted.length > 0, refusal };
}

/** A request that found no target by its wording is shown by itself, and can only have facts forgotten. */
async function askAboutRequests(run: Run, turns: Version[]): Promise<Answers> {
  const all: Answers = { answers: [] };
  for (const request of await unclearRequests(await read(run.context, run.space), turns)) {
    const shown = named(await relatedFacts(run, spokenIn(request)), [], [request]);
    if (shown.known.size === 0) continue;
    const { answers, refusal } = await answersTo(run, shown.turns, async () => shown);
    all.answers.push(...answers);
    all.refusal ??= refusal;
  }
  return all;
}

export function isForgetting({ operation }: Answer): boolean {
  return isPlainObject(operation) && operation.op === "forget";
}

export function isShown(turn: Version): boolean {
  return !turn.standing.forgotten && spokenIn(turn) !== "";
}

async function askAboutTurns(run: Run, turns: Version[], before: string[]): Promise<Answers & { known: string[] }> {
  if (turns.length === 0) return { answers: [], known: [] };
  const trusted = ({ content }: Version): boolean => !isUntrusted(content);
  const preceding = turns.every(trusted) ? await turnsOf(run, before) : [];
  const earlier = await run.notes.withFactsIntact(
    await read(run.context, run.space),
    preceding.filter(isShown).filter(trusted),
  );
  // A bare "yes" recalls nothing without its question.
  const question = earlier.slice(-1).map(spokenIn);
  const known = new Set<string>();
  const answers = await answersTo(run, named([], [], turns).turns, async (words) => {
    const facts = await relatedFacts(run, [words, ...question].join("\n"));
    for (const { id } of facts) known.add(id);
    return named(facts, earlier, turns);
  });
  return { ...answers, known: [...known] };
}

/** Commits steps that are worked out from up-to-date notes. */
async function commit(run: Run, stepsFor: (reader: Reader) => Promise<Step[]>): Promise<Outcome[]> {
  const { context, space, notes, actor, reason } = run;
  const { done } = await runPlan(context, space, { actor, reason }, async (reader) => {
    await notes.catchUp(reader);
    return { groups: [await stepsFor(reader)] };
  });
  return done.map(({ outcome }) => outcome);
}

/** Some turns as they are now, less any that have been erased, or forgotten and are no requests. */
async function turnsOf({ context, space }: Run, ids: string[]): Promise<Version[]> {
  const turns = await (await read(context, space)).find({ ids });
  return turns.filter(({ standing }) => !standing.forgotten || isForgottenRequest(standing));
}

/** The facts that some words recall, the profile, and plans. Untrusted ones are left out, since they could steer the model. */
async function relatedFacts({ context, space }: Run, words: string): Promise<Memory[]> {
  const joint = await readJointly(context, [space], {});
  const { hits } = await recall(context, joint, {
    query: clip(words, TURN_LENGTH),
    kind: ["semantic", "procedural"],
    limit: SHOWN,
    mode: "hybrid",
    rerank: false,
  });
  const [reader] = joint.readers;
  const profile = await profileOf(reader, { maxChars: 2_000, maxSaid: 0 });
  const all = new Map([...hits, ...profile].map(({ memory }) => [memory.id, memory]));
  const current = [...all.values()].filter((memory) => isFact(memory) && !isUntrusted(memory)).slice(0, KNOWN);
  return withSpeakers(reader, [...current, ...(await plansFor(reader, words))]);
}

/** The facts that a commit changed. */
function changesOf({ context, space }: Run, outcomes: Outcome[]): Promise<Extraction["changes"]> {
  const changed = outcomes
    .filter(({ type }) => type !== "revised")
    .flatMap((outcome) =>
      (effectsOf(outcome).standings ?? []).map(({ id }) => {
        const type = outcome.type === "forgotten" ? "forgotten" : id === outcome.id ? "remembered" : "superseded";
        return { id, type } as const;
      }),
    );
  return factsChanged(context, space, changed);
}

/** Those of some changes that are to facts, each with its fact as it is now. */
export async function factsChanged(
  context: Context,
  space: Stream,
  changed: { id: string; type: Extraction["changes"][number]["type"] }[],
): Promise<Extraction["changes"]> {
  if (changed.length === 0) return [];
  const memories = await (await read(context, space)).memories({ ids: changed.map(({ id }) => id) });
  return changed.flatMap(({ id, type }) => {
    const memory = memories.get(id);
    return memory && isFact(memory) ? { type, memory } : [];
  });
}
