import {
  compact,
  idOf,
  inRuns,
  isUnavailable,
  isUntrusted,
  type Replay,
  type Request,
  splitRuns,
  type Version,
} from "@annalist/core";
import { type Context, type Reader, stopIfClosing } from "../../../kernel/index.ts";
import { ModelFailure, Refusal, spokenIn } from "../../chat/ask-model.ts";
import { type Answer, answersTo, blamesTurns } from "../answers.ts";
import { batchesOf, chatOf, EARLIER, isForgetting, isShown, KNOWN, SHOWN } from "../extract.ts";
import { instructionsFor, versionOf } from "../instructions.ts";
import { type FactProposal, proposalOf } from "../proposals.ts";
import { parseOperation } from "../reply.ts";
import { named } from "../shown.ts";
import { vet } from "../vet.ts";
import { type Ids, Scratch } from "./scratch.ts";
import { survey } from "./survey.ts";

/** What the model made of a space's turns. */
export interface Reading extends Pick<Replay, "declined" | "failures"> {
  /** Those that it read, as they were then. */
  turns: Map<string, Version>;
  /** The facts that were accepted, in order. */
  proposals: FactProposal[];
  ids: Ids;
  /** The turns in which it saw a request to forget. Those that are unread stay so, and extraction obeys it. */
  asking: Set<string>;
}

/** It passes over a turn that the model refuses or garbles, and stops at any other failure. */
export async function readAgain(context: Context, reader: Reader, request: Request<"extract">): Promise<Reading> {
  const { session: only, replaces, instructions = instructionsFor(context, reader.space) } = request;
  const chat = chatOf(context);
  const metadata = { model: chat.id, instructionsVersion: versionOf(instructions) };
  const reading: Reading = {
    turns: new Map(),
    proposals: [],
    ids: new Map(),
    asking: new Set(),
    declined: [],
    failures: [],
  };
  const surveyed = await survey(reader, (turn) => isShown(turn) && (only === undefined || turn.session === only));
  const scratch = await Scratch.of(reader, surveyed, reading.ids);
  /** The last trusted turns of each session. */
  const preceding = new Map<string, Version[]>();

  async function take({ operation, shown }: Answer): Promise<void> {
    let proposal: FactProposal | undefined;
    const propose = (): FactProposal => {
      proposal = proposalOf(parseOperation(operation), shown, metadata, context.secrets) as FactProposal;
      return proposal;
    };
    const { declined } = await vet(context, scratch, [operation], propose, replaces);
    reading.declined.push(...declined);
    if (proposal && declined.length === 0) reading.proposals.push(proposal);
  }

  async function readBatch(session: string, batch: Version[]): Promise<void> {
    const isTrusted = batch.every(({ content }) => !isUntrusted(content));
    const earlier = (isTrusted && preceding.get(session)) || [];
    const question = earlier.slice(-1).map(spokenIn);
    const { answers, refusal } = await answersTo(
      { context, chat, instructions },
      named([], [], batch).turns,
      async (words) => named(await scratch.knownAt(batch, [words, ...question].join("\n"), KNOWN), earlier, batch),
    );
    if (refusal !== undefined) throw new Refusal(refusal);
    for (const answer of answers) if (!isForgetting(answer)) await take(answer);
    for (const turn of batch) reading.turns.set(idOf(turn), turn);
    if (answers.some(isForgetting)) for (const turn of batch) reading.asking.add(idOf(turn));
    if (isTrusted) preceding.set(session, [...earlier, ...batch].slice(-EARLIER));
  }

  const task = `Reading the turns of ${reader.space} again`;
  const batches = batchesIn(surveyed.turns).reverse();
  for (let batch = batches.pop(); batch; batch = batches.pop()) {
    stopIfClosing(context);
    const session = batch[0]?.session as string;
    try {
      await readBatch(session, batch);
    } catch (error) {
      if (!(error instanceof ModelFailure)) throw error;
      const { message, cause } = error;
      if (!blamesTurns(error)) {
        reading.failures.push(compact({ session, message, outage: isUnavailable(cause) || undefined }));
        break;
      }
      if (batch.length > 1) batches.push(...[...inRuns(batch, Math.ceil(batch.length / 2))].reverse());
      else reading.failures.push({ session, message, turn: batch[0]?.standing.id });
    }
    context.progress({ task, done: reading.turns.size + reading.failures.length, total: surveyed.turns.length });
  }
  return reading;
}

/** A request holds the turns of one session, and ends where another session speaks. */
function batchesIn(turns: Version[]): Version[][] {
  const runs = splitRuns(turns, (turn, previous) => turn.session === previous.session);
  return runs.flatMap((run) => [...inRuns(run, SHOWN)]).flatMap(batchesOf);
}
