import {
  bearingOn,
  compact,
  type Degraded,
  type Filter,
  type Hit,
  isPleasantry,
  isSameMemory,
  isWorthShowing,
  type Memory,
  type Offer,
  type Offers,
  type StoreOutput,
} from "@annalist/core";
import { type Context, Deadline, type JointRead } from "../../kernel/index.ts";
import type { Indexed } from "../search/indexer.ts";
import { type Asked, compose, knownTo } from "./context.ts";
import { filterOf, hitsOf, type Query, recall, search } from "./recall.ts";
import { RERANKED } from "./rerank.ts";
import { Told } from "./told.ts";

/** A read that was made again, with what each of its steps let through. */
export interface Repeated {
  hits: StoreOutput<"explain">["hits"];
  degraded: Degraded;
  filter: Filter;
  /** The hits that the search passed on, best first. */
  taken: Hit[];
  /** Absent if the read searched for nothing. */
  rank?(memory: Memory): Promise<Placing | undefined>;
  /** For a context: what competed for its budget, and what was kept out of that. */
  packing?: {
    maxTokens: number;
    turn?: string;
    isTold(memory: Memory): boolean;
    competing: Offer[];
    hasProfile(space: string): boolean;
  };
}

/** Where the search puts a memory that matches, when no limit applies. */
export interface Placing {
  /** It and at least those above it. It is missing from them if it only repeats one. */
  hits: Hit[];
  /** Whether it clears the read's bar of relevance. */
  bears: boolean;
}

export async function repeatRecall(context: Context & Indexed, joint: JointRead, request: Query): Promise<Repeated> {
  const { hits, degraded } = await recall(context, joint, request);
  return { hits, degraded, filter: filterOf(request), taken: hits, rank: (it) => rank(context, joint, request, it) };
}

export async function repeatContext(context: Context & Indexed, joint: JointRead, request: Asked): Promise<Repeated> {
  const { answer, hits: taken, offered, offers } = await compose(context, joint, request);
  const { query, session: conversation, maxTokens, turn, profiles, told, ...options } = request;
  const competing = Object.entries(offers).flatMap(([group, some]) =>
    some.filter(isWorthShowing(group as keyof Offers)),
  );
  const hits = answer.memories.map((memory) => {
    const { outdatedBy, outdatedPassages } = competing.find((it) => isSameMemory(it.memory, memory)) ?? {};
    return compact({ ...taken.find((it) => isSameMemory(it.memory, memory)), memory, outdatedBy, outdatedPassages });
  });
  const hasProfile = (space: string): boolean => !told && (profiles === "all" || space === joint.readers[0].space.name);
  const before = told === undefined ? undefined : new Told(told, joint.readers, conversation);
  const isTold = (memory: Memory): boolean =>
    [{ memory }, ...offered].some((it) => isSameMemory(it.memory, memory) && before?.has(it));
  const asked =
    query === undefined || isPleasantry(query)
      ? undefined
      : { ...options, query, conversation, isKnown: knownTo(before, turn) };
  return {
    hits,
    degraded: answer.degraded,
    filter: filterOf(options),
    taken,
    rank: asked && ((it) => rank(context, joint, asked, it, options.minRelevance === undefined)),
    packing: { maxTokens, turn, isTold, competing, hasProfile },
  };
}

/** `isLean` is for a context, which sets a bar of its own. */
async function rank(
  context: Context & Indexed,
  joint: JointRead,
  request: Parameters<typeof search>[2],
  memory: Memory,
  isLean = false,
): Promise<Placing | undefined> {
  const deadline = new Deadline(context.waitMs, context.closing);
  const searched = await search(context, joint, { ...request, also: [memory.id] }, deadline);
  const isIt = ({ id, source }: { id: string; source: number }): boolean =>
    id === memory.id && joint.readers[source]?.space.name === memory.space;
  const limit = searched.ranked.findIndex(isIt) + 1;
  if (limit === 0) return undefined;
  // A reranker may move it down, as far as the last that it is shown.
  const all = { ...request, limit: Math.max(limit, RERANKED), minRelevance: 0 };
  const { hits } = await hitsOf(context, joint, all, searched, deadline);
  const { relevance = 1 } = hits.find((it) => isSameMemory(it.memory, memory)) ?? {};
  const bears = isLean
    ? bearingOn(request.query, searched.ranked).some(isIt)
    : relevance >= (request.minRelevance ?? 0);
  return { hits, bears };
}
