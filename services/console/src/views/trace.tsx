import type { Memory, Snapshot } from "@annalist/client";
import { iso, millis, type Output, RANKING_VERSION, revisionIn } from "@annalist/core";
import type { VNode } from "preact";
import { type Address, asOfFor, linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import { Facts } from "../facts.tsx";
import type { Here } from "../here.ts";
import { LogEntry } from "../log-entry.tsx";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { hasCode } from "../problem.tsx";
import { NO_QUERY, timeOf } from "../wording.ts";
import { Hits } from "./hits.tsx";

type Traced = Output<"trace">;

/** This space's part of a trace. Only the first space of a read keeps the request, so that may come from another. */
async function traceOf({ store, space, address: { id = "" } }: Here): Promise<Traced> {
  const own = await space.trace(id);
  if (own.query !== undefined) return own;
  const { traces } = await store.traces({
    space: space.name,
    from: own.recordedAt,
    to: iso(millis(own.recordedAt) + 1),
  });
  const spaces = traces.find((trace) => trace.id === id)?.spaces ?? own.spaces;
  for (const name of spaces) {
    const part = await store
      .space(name)
      .trace(id)
      .catch((error) => {
        if (!hasCode(error, "not_found")) throw error;
      });
    if (part?.query !== undefined) return { ...own, query: part.query, options: part.options, spaces: part.spaces };
  }
  return { ...own, spaces: [...new Set([...own.spaces, ...spaces])] };
}

/** Why the agent said that: what it asked, what it was given, and which of that it relied on, however much later. */
export function Trace(here: Here): VNode {
  return (
    <Await answer={useAnswer(() => traceOf(here), [])}>
      {(trace) => (
        <>
          <Request trace={trace} space={here.space}>
            {trace.query !== undefined && (
              <a href={linkTo({ view: "repeat", id: trace.id })}>Repeat it, with the scores explained</a>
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
export function Repeat(here: Here): VNode {
  const { store, space } = here;
  async function repeat(): Promise<{ trace: Traced } & Pick<Parameters<typeof Hits>[0], "hits" | "degraded">> {
    const trace = await traceOf(here);
    if (trace.query === undefined) throw new Error(`This cannot be repeated. ${NO_QUERY}.`);
    const answer = await store[trace.operation](trace.spaces, trace.query, trace.options);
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
            <Request {...{ trace, space }}>
              <a href={linkTo({ view: "trace", id: trace.id })}>Back to what was recorded</a>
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

function Request({ trace, space, children }: Pick<Here, "space"> & { trace: Traced; children: VNode | false }): VNode {
  const { id, revision, query, operation, options, spaces, requestId } = trace;
  const asOf = options.asOf as Snapshot;
  const given = Object.entries(options).map(([name, it]) => [name, typeof it === "string" ? it : JSON.stringify(it)]);
  const links = spaces.map((name, index) => [
    index > 0 && ", ",
    <a key={name} href={linkTo({ space: name, view: "trace", id })}>
      {name}
    </a>,
  ]);
  const facts = {
    requestId,
    ...Object.fromEntries(given),
    asOf: `revision ${revisionIn(asOf, space.name)}, ${timeOf(asOf.at)}`,
    spaces: [links, query === undefined && spaces.length === 1 && " and others"],
  };
  return (
    <>
      <h2>The agent asked for {operation}</h2>
      <div class="panel padded">
        <LogEntry {...trace} type="recalled" href={linkTo({ view: "log", asOf: String(revision) })}>
          <p class="stored lead">{query ?? <i>{NO_QUERY}</i>}</p>
        </LogEntry>
        <Facts facts={facts} />
        {children}
      </div>
    </>
  );
}
