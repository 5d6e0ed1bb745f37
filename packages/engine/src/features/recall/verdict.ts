import {
  AnnalistError,
  compact,
  type Hit,
  isPrompt,
  isSameMemory,
  type Memory,
  type MemoryState,
  matcher,
  millis,
  priorityOf,
  quote,
  stateOf,
  type Verdict,
  wordingOf,
} from "@annalist/core";
import { type Context, type JointRead, read, type Stream } from "../../kernel/index.ts";
import type { Repeated } from "./repeat.ts";

// Follows one memory through the steps of a read, and names the first that left it out.

interface Subject {
  space: Stream;
  id: string;
  /** Whether the trace recorded it. */
  wasGiven: boolean;
}

type Finding = Omit<Verdict, "memory">;

const STATES: Record<Exclude<MemoryState, "current">, string> = {
  future: "It was not yet true",
  ended: "It was no longer true",
  superseded: "It had been superseded",
  expired: "It had expired",
  forgotten: "It had been forgotten",
};

export async function verdictOn(
  context: Context,
  { readers }: JointRead,
  repeated: Repeated,
  { space, id, wasGiven }: Subject,
): Promise<Verdict> {
  const reader = readers.find((it) => it.space.id === space.id);
  const [version] = (await reader?.find({ ids: [id] })) ?? [];
  if (!reader || !version) {
    const now = await read(context, space);
    const [latest] = await now.find({ ids: [id] });
    if (!latest) throw new AnnalistError("not_found", `id: ${space} has no memory ${quote(id)}, or it was erased`);
    const memory = now.present(latest);
    if (!reader) return { memory, reason: "other_space", message: `The read did not cover ${space}.` };
    const message = latest.content.replaces
      ? "It is what a later erasure left of a turn. The turn as it was is gone, so what the read made of it is unknown."
      : "It was written after the point that the read was made at.";
    return { memory, reason: "later", message };
  }
  const memory = reader.present(version);
  const state = stateOf(version, reader.moment);
  if (wasGiven)
    return compact({ memory, reason: "given", message: "It was given.", hit: among(repeated.taken, memory) });
  if (state === "current") return compact({ memory, ...(await findingOf(repeated, memory)) });
  return { memory, reason: "not_current", state, message: `${STATES[state]} at the time that the read asked about.` };
}

async function findingOf(repeated: Repeated, memory: Memory): Promise<Finding> {
  const { hits, taken, packing } = repeated;
  const hit = among(taken, memory);
  if (among(hits, memory)) {
    const message = "The same read gives it now. The first was incomplete, or the model or the ranking has changed.";
    return { reason: "changed", message, hit };
  }
  if (memory.kind === "state" || isPrompt(memory)) {
    return { reason: "filtered", message: "Checkpoints and system prompts are never given.", filters: [] };
  }
  if (!packing) return bySearch(repeated, memory);
  if (memory.id === packing.turn) {
    return { reason: "filtered", message: "It is the turn that the query was taken from.", filters: ["turn"] };
  }

  const competed = among(packing.competing, memory) !== undefined;
  if (!competed && packing.isTold(memory)) {
    return { reason: "told", message: "The model had it already, from its session or an earlier context.", hit };
  }
  const twin = competed && twinAmong(hits, memory);
  if (twin) return { ...REPEAT, hit, rival: among(taken, twin.memory) };
  const budget = `the budget of ${packing.maxTokens} tokens`;
  if (hit) {
    const rival = taken.findLast((it) => among(hits, it.memory));
    return { reason: "budget", message: `It was recalled, but did not fit ${budget}.`, hit, rival };
  }
  const { tags, metadata } = repeated.filter;
  const inProfile =
    packing.hasProfile(memory.space) && priorityOf(memory) !== undefined && matcher({ tags, metadata })(memory, 0);
  if (!competed && !inProfile) return bySearch(repeated, memory);
  const noRoom = `It could have been given whatever the query was, but did not fit ${budget}.`;
  if (!repeated.rank) return { reason: "budget", message: noRoom };
  const finding = await bySearch(repeated, memory);
  return { ...finding, message: `${finding.message} ${noRoom}` };
}

const REPEAT = { reason: "repeat", message: "Another memory says the same, and took its place." } as const;

async function bySearch({ filter, taken, rank }: Repeated, memory: Memory): Promise<Finding> {
  const fails = ([name, value]: [string, unknown]): boolean =>
    !matcher({ [name]: value })(memory, millis(memory.validFrom));
  const filters = Object.entries(filter)
    .filter(fails)
    .map(([name]) => name);
  if (filters.length > 0) {
    return { reason: "filtered", message: `It did not pass the filter on ${filters.join(" and ")}.`, filters };
  }
  if (!rank) return { reason: "irrelevant", message: "The read asked for nothing, so nothing was searched for." };
  const placing = await rank(memory);
  if (!placing) return { reason: "irrelevant", message: "It did not match the query." };

  const hit = among(placing.hits, memory);
  const rival = taken.at(-1);
  if (!hit) return { ...REPEAT, rival: twinAmong(placing.hits, memory) };
  if (placing.bears)
    return { reason: "outranked", message: "Other memories ranked above it, and filled the limit.", hit, rival };
  const message = `It matched too weakly, with a relevance of ${hit.relevance.toFixed(2)}.`;
  return { reason: "irrelevant", message, hit, rival };
}

function among<T extends Pick<Hit, "memory">>(items: T[], memory: Memory): T | undefined {
  return items.find((it) => isSameMemory(it.memory, memory));
}

function twinAmong<T extends Pick<Hit, "memory">>(items: T[], memory: Memory): T | undefined {
  return items.find((it) => wordingOf(it.memory) === wordingOf(memory));
}
