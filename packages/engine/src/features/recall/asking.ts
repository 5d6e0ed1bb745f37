import { type Filter, isFollowUp, isPrompt, partsOf, timeOrderOf, withSubject } from "@annalist/core";
import type { Context, Deadline, JointRead } from "../../kernel/index.ts";
import { lastTurns } from "../chat/sessions.ts";
import type { Indexed } from "../search/indexer.ts";
import { turnsAtEnd } from "./ends.ts";
import { type IsLeftOut, type Searched, type SearchRequest, searchSpaces } from "./search.ts";

/** How far back a follow-up's subject is looked for. */
const TURNS_BACK = 10;

export interface Conversing {
  /** The session in which the query is asked. */
  conversation?: string;
  /** Whether the model has a turn in view. Such turns are close to the query, and would crowd the others out. */
  isKnown?: IsLeftOut;
}

/** Searches for what a query means, which for a follow-up or "the last time" is not what it says. */
export async function searchAsAsked(
  context: Context & Indexed,
  joint: JointRead,
  { conversation, isKnown, ...request }: SearchRequest & Conversing,
  filter: Filter,
  deadline: Deadline,
): Promise<Searched> {
  const [home] = joint.readers;
  const { query, limit } = request;
  const order = timeOrderOf(query);
  const session = conversation ?? filter.session;
  // "When did I last go there?" has both.
  const mayFollow =
    session !== undefined && isFollowUp(query) && !(order?.ofTalk && !/\b(?:it|that|them)\W*$/i.test(query));
  const turns = mayFollow ? (await lastTurns(home, session, TURNS_BACK)).filter((turn) => !isPrompt(turn)) : [];
  const subject = mayFollow ? withSubject(query, turns) : undefined;

  if (order && !order.subject && !subject) {
    const ranked = await turnsAtEnd(home, { query, order, conversation, filter, limit });
    if (ranked.length > 0) return { ranked, degraded: [] };
  }
  const texts = subject?.parts ?? partsOf(order?.subject ?? query);
  // A context shows these turns anyway, and as perfect matches of themselves they would dwarf every other hit.
  const without = conversation === undefined ? [] : (subject?.turns ?? []).map(({ id }) => id);
  const isLeftOut: IsLeftOut = (it, source) => without.includes(it.id) || (isKnown?.(it, source) ?? false);
  return searchSpaces(context, joint, { ...request, texts, order, isLeftOut }, filter, deadline);
}
