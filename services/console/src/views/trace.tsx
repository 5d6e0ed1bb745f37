import type { Output, Snapshot } from "@annalist/core";
import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { LogEntry } from "../log-entry.tsx";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";

/** Why the agent said that: what it asked, what it was given, and which of that it relied on. */
export function Trace({ space, address: { id = "" }, when: { asOf } }: Here): VNode {
  return (
    <Await answer={useAnswer(() => space.trace(id, { asOf }), [asOf])}>
      {({ hits, query, operation, lacked, options, spaces, ...event }) => (
        <>
          <h2>The agent asked for {operation}</h2>
          <div class="panel padded">
            <LogEntry {...event} type="recalled">
              <p class="stored lead">{query ?? "The query is recorded in another space."}</p>
            </LogEntry>
            {query && <Options {...{ query, options, spaces }} />}
          </div>
          {lacked.length > 0 && <Notice tone="warn" title={`The answer lacked: ${lacked.join(", ")}`} />}
          <h2>It was given these, as they were then</h2>
          {hits.length === 0 ? (
            <Notice title="Nothing from this space" />
          ) : (
            <ol class="panel rows">
              {hits.map(({ memory, score, used }) => (
                <MemoryRow key={memory.id} memory={memory}>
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

/** A read with any other option cannot be repeated by the search box. */
const REPEATABLE = ["asOf", "validAt", "kind", "mode", "limit", "rerank"];

function Options({ query, options, spaces }: Pick<Output<"trace">, "query" | "options" | "spaces">): VNode {
  const { asOf, validAt, kind, mode } = options as { asOf: Snapshot; validAt?: string; kind?: string; mode: string };
  const plain =
    spaces.length === 1 &&
    mode === "hybrid" &&
    !Array.isArray(kind) &&
    Object.keys(options).every((name) => REPEATABLE.includes(name));
  return (
    <>
      <dl class="facts small">
        {Object.entries({ ...options, asOf: `revision ${asOf.revision}`, spaces }).map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd class="stored">{typeof value === "string" ? value : JSON.stringify(value)}</dd>
          </div>
        ))}
      </dl>
      {plain && (
        <a href={linkTo({ query, asOf: String(asOf.revision), validAt, kind })}>
          Repeat it at that revision, with the scores explained
        </a>
      )}
    </>
  );
}
