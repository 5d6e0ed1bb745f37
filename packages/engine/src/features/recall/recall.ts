import {
  AnnalistError,
  compact,
  type Degraded,
  type Filter,
  type Hit,
  isPrompt,
  type Memory,
  matcher,
  millis,
  type Output,
  type Ranked,
  type Request,
  wordingOf,
} from "@annalist/core";
import { AnswerSize, type Context, Deadline, type JointRead, type Reader } from "../../kernel/index.ts";
import { partOf } from "../chat/outdated.ts";
import type { Indexed } from "../search/indexer.ts";
import { type Conversing, searchAsAsked } from "./asking.ts";
import { type Found, RERANKED, rerank } from "./rerank.ts";
import type { Searched, SearchRequest } from "./search.ts";
import { type Outdating, updatesAmong } from "./updates.ts";

export type Query = Omit<Request<"recall">, "trace" | "actor" | "requestId">;

export async function recall(context: Context & Indexed, joint: JointRead, request: Query): Promise<Output<"recall">> {
  const deadline = new Deadline(context.waitMs, context.closing);
  const { hits, degraded } = await hitsOf(
    context,
    joint,
    request,
    await search(context, joint, request, deadline),
    deadline,
  );
  const memories = hits.map(({ memory }) => memory);
  const { outdated } = await updatesAmong(context, joint, memories, deadline);
  const updated = withUpdates(hits, outdated, filterOf(request));
  return { hits: updated.slice(0, request.limit), snapshot: joint.snapshot, degraded };
}

export function search(
  context: Context & Indexed,
  joint: JointRead,
  request: Query & Conversing & Pick<SearchRequest, "also">,
  deadline: Deadline,
): Promise<Searched> {
  if (request.mode === "semantic" && !context.embedder) {
    throw new AnnalistError("invalid", 'mode: "semantic" needs an embedder, and this store has none');
  }
  return searchAsAsked(context, joint, request, filterOf(request), deadline);
}

/** The best of what a search found, with no regard to whether it is outdated. Repeats of a turn take one place. */
export async function hitsOf(
  context: Context,
  joint: JointRead,
  request: Query,
  { ranked, bestPart, degraded }: Searched,
  deadline: Deadline,
): Promise<{ hits: Hit[]; degraded: Degraded }> {
  const { query, limit, minRelevance = 0 } = request;
  const reranker = request.rerank && bestPart ? context.reranker : undefined;
  const wanted = Math.max(limit, reranker ? RERANKED : 0);
  const found: Found[] = [];
  const said = new Set<string | Memory>();
  for (let next = 0; found.length < wanted && next < ranked.length; next += wanted) {
    for (const it of await load(joint.readers, ranked.slice(next, next + wanted), reranker !== undefined)) {
      const { memory, why } = it.hit;
      // The question itself may be stored already, and is not the last time that it came up.
      const wording = memory.kind === "episodic" && memory.session !== undefined ? wordingOf(memory) : memory;
      if (said.has(wording) || (why.order && memory.text.trim() === query.trim())) continue;
      said.add(wording);
      found.push(it);
    }
  }
  let hits = found.slice(0, wanted).map(({ hit }) => hit);
  if (reranker && bestPart && hits.length > 0) {
    const { value, trouble } = await deadline.attempt(
      "the reranker",
      rerank(reranker, bestPart, found.slice(0, wanted)),
    );
    if (trouble) degraded.push({ lacks: "reranker", message: `Not reranked: ${trouble}` });
    hits = value ?? hits;
  }
  return { hits: hits.filter(({ relevance }) => relevance >= minRelevance).slice(0, limit), degraded };
}

export function filterOf({ kind, session, tags, metadata, from, to }: Filter): Filter {
  return { kind, session, tags, metadata, from, to };
}

/** The memories model has the last word on what is visible, so a lagging index can miss a memory but never revive one. */
async function load(readers: Reader[], ranked: Ranked[], withQuestions: boolean): Promise<Found[]> {
  const idsOf = ({ id, question }: Ranked): string[] => (question && withQuestions ? [id, question] : [id]);
  const size = new AnswerSize();
  const memories = await Promise.all(
    readers.map((reader, source) => {
      const ids = ranked.filter((it) => it.source === source).flatMap(idsOf);
      return reader.memories({ ids, moment: reader.moment }, size);
    }),
  );
  return ranked.flatMap(({ source, id, score, relevance, why, question = "", passageIn }): Found | [] => {
    const memory = memories[source]?.get(id);
    if (!memory || isPrompt(memory)) return [];
    const shares = Object.fromEntries(Object.entries(why).filter(([, share]) => share !== 0));
    const hit: Hit = compact({ memory, score, relevance, why: shares, passage: passageIn(memory.text) });
    return { hit, question: memories[source]?.get(question) };
  });
}

/** Marks the outdated hits, and puts the facts that update a turn just above it, if the filter lets them through. */
function withUpdates(hits: Hit[], outdated: Map<Memory, Outdating>, filter: Filter): Hit[] {
  if (outdated.size === 0) return hits;
  const matches = matcher(filter);
  const nameOf = ({ space, id }: Memory): string => `${id} ${space}`;
  const byName = new Map(hits.map((hit) => [nameOf(hit.memory), hit]));
  const placed = new Map<string, Hit>();
  for (const hit of hits) {
    const { memory, score, relevance } = hit;
    const { by, changes, passages } = outdated.get(memory) ?? {};
    for (const { memory: fact } of (memory.kind === "episodic" && by) || []) {
      if (fact.kind === "episodic" || placed.has(nameOf(fact)) || !matches(fact, millis(fact.validFrom))) continue;
      const own = byName.get(nameOf(fact));
      const why = { ...own?.why, update: score - (own?.score ?? 0) };
      placed.set(nameOf(fact), { ...own, memory: fact, score, relevance, why });
    }
    if (placed.has(nameOf(memory))) continue;
    // The passage that matched may be shown alone, and may still be true.
    const outdatedPassages = passages ?? (hit.passage && changes && partOf(memory.text, changes));
    placed.set(nameOf(memory), compact({ ...hit, outdatedBy: by?.map((it) => it.memory.id), outdatedPassages }));
  }
  return [...placed.values()];
}
