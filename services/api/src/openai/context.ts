import { asQuery, effectsOf, type Input, type MemoryEvent, type Output } from "@annalist/core";
import type { Access } from "@annalist/library/internal";
import type { Exchange } from "./exchange.ts";

/** How far back in a space's log a tool loop's first step is looked for, and how many events are read at a time. */
const EVENTS_BACK = 2_000;
const EVENTS_AT_ONCE = 50;

/**
 * The context for an exchange, with its trace. A tool loop's later steps repeat the first one's read as of its snapshot, so
 * their prompts have the same bytes whatever was written meanwhile, and whichever server they reach.
 */
export async function contextFor(
  access: Access,
  space: string,
  { questions, toolResults, session, continuesSession }: Exchange,
  maxTokens: number,
): Promise<Output<"context">> {
  const words = asQuery(questions.map(({ words }) => words).join("\n"));
  const query = words || undefined;
  const requestId = `chat:${questions.at(-1)?.digest}`;
  const first = toolResults > 0 ? await firstRead(access, space, requestId) : undefined;
  if (first) return { ...(await access.call("context", space, { ...first.options, query })), trace: first.id };
  return access.call("context", space, {
    query,
    session: continuesSession ? session : undefined,
    maxTokens,
    trace: true,
    requestId,
    // The questions are stored only once the upstream has accepted them. A copy in the trace would outlive their erasure.
    quoting: { session, references: questions.map(({ digest }) => digest) },
  });
}

/** The latest read for a request, unless something that it returned has been forgotten or erased since. */
async function firstRead(
  access: Access,
  space: string,
  requestId: string,
): Promise<{ id: string; options: Partial<Input<"context">> } | undefined> {
  const withdrawn = new Set<string>();
  for await (const event of latestEvents(access, space)) {
    const { standings = [] } = effectsOf(event);
    if (event.type === "forgotten") for (const { id } of standings) withdrawn.add(id);
    // An erasure takes the payload of each trace that returned the memory.
    const trace = event.payload?.trace;
    if (event.type !== "recalled" || trace?.requestId !== requestId) continue;
    return event.ids.some((id) => withdrawn.has(id)) ? undefined : { id: event.id, options: trace.options };
  }
  return undefined;
}

/** The newest first. */
async function* latestEvents(access: Access, space: string): AsyncGenerator<MemoryEvent> {
  const { revision } = await access.call("snapshot", space, {});
  for (let last = revision; last > Math.max(revision - EVENTS_BACK, 0); last -= EVENTS_AT_ONCE) {
    const events: MemoryEvent[] = [];
    for await (const event of await access.openFeed(space, { after: Math.max(last - EVENTS_AT_ONCE, 0) })) {
      events.push(event);
      if (event.revision >= last) break;
    }
    yield* events.reverse();
  }
}
