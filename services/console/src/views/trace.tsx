import type { Memory, Snapshot } from "@annalist/client";
import { type Output, RANKING_VERSION, revisionIn } from "@annalist/core";
import type { VNode } from "preact";
import { type Address, asOfFor, linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { LogEntry } from "../log-entry.tsx";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { timeOf } from "../wording.ts";
import { Hits } from "./hits.tsx";

type Traced = Output<"trace">;

/** Why the agent said that: what it asked, what it was given, and which of that it relied on, however much later. */
export function Trace({ space, address: { id = "" } }: Here): VNode {
  return (
    <Await answer={useAnswer(() => space.trace(id), [])}>
      {(trace) => (
        <>
          <Request {...trace}>
            {trace.query !== undefined && (
              <a href={linkTo({ view: "repeat", id })}>Repeat it, with the scores explained</a>
            )}
          </Request>
          {trace.lacked.length > 0 && <Notice tone="warn" title={`The answer lacked: ${trace.lacked.join(", ")}`} />}
          <h2>It was given these from this space, as they were then</h2>
          {trace.hits.length === 0 ? (
            <Notice title="Nothing from this space" />
          ) : (
            <ol class="panel rows">
              {trace.hits.map(({ memory, score, used }) => (
                <MemoryRow key={memory.id} memory={memory} state="current" at={momentOf(trace, memory)}>
                  <p class="badges small">
                    {score !== undefined && <strong>{score.toFixed(2)}</strong>}
                    {used && <span class="badge good">the agent used this</span>}
                  </p>
                </MemoryRow>
              ))}
            </ol>
          )}
        </>
      )}
    </Await>
  );
}

/** Makes the same read again, with every option that was recorded. It leaves no trace of its own. */
export function Repeat({ store, space, address: { id = "" } }: Here): VNode {
  async function repeat(): Promise<{ trace: Traced } & Pick<Parameters<typeof Hits>[0], "hits" | "degraded">> {
    const trace = await space.trace(id);
    const answer = await store[trace.operation](trace.spaces, trace.query ?? "", trace.options);
    const hits = "hits" in answer ? answer.hits : answer.memories.map((memory) => ({ memory }));
    return { trace, hits, degraded: answer.degraded };
  }
  return (
    <Await answer={useAnswer(repeat, [])}>
      {({ trace, hits, degraded }) => {
        const own = hits.filter(({ memory }) => memory.space === space.name);
        const same = own.map(({ memory }) => memory.id).join() === trace.hits.map(({ memory }) => memory.id).join();
        return (
          <>
            <Request {...trace}>
              <a href={linkTo({ view: "trace", id })}>Back to what was recorded</a>
            </Request>
            <h2>Asked again, as of the same moment</h2>
            {same ? (
              <Notice tone="good" title="This space gives the same memories as it gave the agent, in the same order" />
            ) : (
              <Notice tone="warn" title="This is not what the agent was given">
                <p>{causeOf(trace)}</p>
              </Notice>
            )}
            <Hits {...{ hits, degraded }} at={(memory) => momentOf(trace, memory)}>
              <Notice title="Nothing" />
            </Hits>
          </>
        );
      }}
    </Await>
  );
}

function causeOf({ ranking = 1, lacked }: Traced): string {
  if (ranking !== RANKING_VERSION) return "The ranking has changed since.";
  if (lacked.length > 0) return `The agent's answer lacked: ${lacked.join(", ")}.`;
  return "Only an erasure or another model can change a past answer.";
}

/** The moment of a read, in the space of one of its memories. */
function momentOf({ options }: Traced, { space }: Memory): Address {
  const { asOf, validAt } = options as { asOf: Snapshot; validAt?: string };
  return { asOf: asOfFor({ revision: revisionIn(asOf, space), at: asOf.at }), validAt };
}

function Request({
  query,
  operation,
  options,
  spaces,
  requestId,
  children,
  ...event
}: Traced & { children: VNode | false }): VNode {
  const { revision, at } = options.asOf as Snapshot;
  const facts = { requestId, ...options, asOf: `revision ${revision}, ${timeOf(at)}`, spaces: spaces.join(", ") };
  return (
    <>
      <h2>The agent asked for {operation}</h2>
      <div class="panel padded">
        <LogEntry {...event} type="recalled" href={linkTo({ view: "log", asOf: String(event.revision) })}>
          <p class="stored lead">{query ?? <i>Its query is erased, or is kept in another space</i>}</p>
        </LogEntry>
        <dl class="facts small">
          {Object.entries(facts).map(
            ([name, value]) =>
              value !== undefined && (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd class="stored">{typeof value === "string" ? value : JSON.stringify(value)}</dd>
                </div>
              ),
          )}
        </dl>
        {children}
      </div>
    </>
  );
}
