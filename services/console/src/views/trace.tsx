import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { Occasion } from "../occasion.tsx";

/** Why the agent said that: what it asked, what it was given, and which of that it relied on. */
export function Trace({ space, address: { id = "" }, when: { asOf } }: Here): VNode {
  return (
    <Await answer={useAnswer(() => space.trace(id, { asOf }), [asOf])}>
      {({ hits, query, operation, lacked, ...event }) => (
        <>
          <h2>The agent asked for {operation}</h2>
          <div class="panel padded">
            <Occasion {...event} type="recalled">
              <p class="stored lead">{query ?? "The query is recorded in another space."}</p>
            </Occasion>
            {query && (
              <a href={linkTo({ query, asOf: String(event.revision) })}>
                Search for this at that revision, with the scores explained
              </a>
            )}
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
