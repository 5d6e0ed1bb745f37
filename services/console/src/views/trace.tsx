import type { Memory, Snapshot } from "@annalist/client";
import { covers, type Output, revisionIn } from "@annalist/core";
import type { ComponentChildren, VNode } from "preact";
import { type Address, asOfFor, linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import { Facts } from "../facts.tsx";
import type { Here } from "../here.ts";
import { type Inspected, inspectAt } from "../inspected.ts";
import { LogEntry } from "../log-entry.tsx";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { hasCode } from "../problem.tsx";
import { timeOf } from "../wording.ts";
import { MissedSearch } from "./missed-search.tsx";

export type Traced = Output<"trace">;

/** Every request has a limit, and a context may have no query. */
function hasRequest({ options }: Traced): boolean {
  return "limit" in options;
}

/** This space's part of a trace. Only the first space of a read keeps the request, so that may come from another. */
export async function traceOf({ store, space, address: { id = "" } }: Here): Promise<Traced> {
  const own = await space.trace(id);
  if (hasRequest(own) || own.erased) return own;
  const { spaces } = await store.findTrace(id);
  for (const name of spaces.filter((it) => it !== space.name)) {
    const part = await store
      .space(name)
      .trace(id)
      .catch((error) => {
        if (!hasCode(error, "not_found")) throw error;
      });
    if (part && hasRequest(part)) return { ...own, query: part.query, options: part.options, spaces: part.spaces };
  }
  return { ...own, spaces };
}

/** Why the agent said that: what it asked, what it was given, and which of that it relied on, however much later. */
export function Trace(here: Here): VNode {
  async function read(): Promise<{ trace: Traced; seen: Map<string, Inspected> }> {
    const trace = await traceOf(here);
    const ids = trace.hits.map(({ memory }) => memory.id);
    return { trace, seen: await inspectAt(here.space, ids, whenOf(trace, here.space.name)) };
  }
  return (
    <Await answer={useAnswer(read, [])}>
      {({ trace, seen }) => (
        <>
          <Request {...here} trace={trace}>
            {hasRequest(trace) && (
              <a href={linkTo({ view: "repeat", id: trace.id })}>Repeat it, with the scores explained</a>
            )}
          </Request>
          {trace.lacked.length > 0 && <Notice tone="warn" title={`The answer lacked: ${trace.lacked.join(", ")}`} />}
          <h2>It was given these from this space, as they were then{trace.erased && ", less what has been erased"}</h2>
          {trace.hits.length === 0 ? (
            <Notice title="Nothing from this space" />
          ) : (
            <ol class="panel rows">
              {trace.hits.map(({ memory, score, used }) => (
                <MemoryRow
                  key={memory.id}
                  memory={memory}
                  state="current"
                  marks={seen.get(memory.id)}
                  at={momentOf(trace, memory)}
                >
                  <p class="badges small">
                    {score !== undefined && <strong>{score.toFixed(2)}</strong>}
                    {used && <span class="badge good">the agent used this</span>}
                  </p>
                </MemoryRow>
              ))}
            </ol>
          )}
          {hasRequest(trace) && <MissedSearch {...here} trace={trace} />}
        </>
      )}
    </Await>
  );
}

function whenOf({ options }: Traced, space: string): Here["when"] {
  const { asOf, validAt } = options as Here["when"];
  return { asOf: { revision: revisionIn(asOf, space), at: asOf.at, ahead: asOf.ahead }, validAt };
}

/** The moment of a read, in the space of one of its memories. */
export function momentOf(trace: Traced, { space }: Memory): Address {
  const { asOf, validAt } = whenOf(trace, space);
  return { asOf: asOfFor(asOf), validAt };
}

export function Request({
  trace,
  space,
  grant,
  children,
}: Here & { trace: Traced; children: ComponentChildren }): VNode {
  const { id, revision, query, operation, options, requestId, erased } = trace;
  const asOf = options.asOf as Snapshot;
  const given = Object.entries(options).map(([name, it]) => [name, typeof it === "string" ? it : JSON.stringify(it)]);
  const spaces = trace.spaces.filter((name) => covers(grant, name));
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
    spaces: [links, !hasRequest(trace) && !erased && spaces.length === 1 && " and others"],
  };
  const withheld = erased
    ? "Its query is erased"
    : "Its query is erased, or is in a space that is damaged or that your token does not cover";
  return (
    <>
      <h2>The agent asked for {operation}</h2>
      <div class="panel padded">
        <LogEntry {...trace} type="recalled" href={linkTo({ view: "log", asOf: String(revision) })}>
          <p class="stored lead">{query ?? <i>{hasRequest(trace) ? "It had no query" : withheld}</i>}</p>
        </LogEntry>
        <Facts facts={facts} />
        {children}
      </div>
    </>
  );
}
