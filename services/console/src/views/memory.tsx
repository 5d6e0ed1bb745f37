import type { Change, Memory } from "@annalist/client";
import type { VNode } from "preact";
import { Await, useAnswer } from "../answer.tsx";
import { Actions } from "../dialogs/actions.tsx";
import type { Here } from "../here.ts";
import { Badges } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { dayOf, timeOf } from "../wording.ts";
import { Relatives, Timeline, Usage } from "./provenance.tsx";

interface Story {
  /** Absent if it was erased, or is not yet remembered. */
  memory?: Memory;
  status?: string;
  /** Whether it held on the page's `validAt`, if there is one. */
  holds: boolean;
  /** The change that made it, or its erasure. */
  first?: Change;
}

async function storyOf({ space, when }: Here, id: string): Promise<Story> {
  const { asOf, validAt } = when;
  const [oldest, newest, current, valid] = await Promise.all([
    space.history(id, { asOf, limit: 1 }),
    space.history(id, { asOf, limit: 1, order: "newest" }),
    space.get(id, { asOf }),
    !validAt || space.get(id, when),
  ]);
  // `get` leaves out what is forgotten or expired, and the history does not.
  const memory = current ?? newest.changes[0]?.memory;
  const status = current || memory?.status === "forgotten" ? memory?.status : "expired";
  return { memory, status, holds: Boolean(valid), first: oldest.changes[0] };
}

export function MemoryPage(here: Here): VNode {
  const { id = "", validAt = "" } = here.address;
  return (
    <Await answer={useAnswer(() => storyOf(here, id), [here.when])}>
      {({ memory, status, holds, first }) => (
        <div class="columns">
          <div>
            {!holds && memory && validAt && <Notice tone="warn" title={`This did not hold on ${dayOf(validAt)}`} />}
            {memory ? (
              <article class="panel padded">
                <p class="stored lead">{memory.text}</p>
                <Badges {...{ memory, status }} />
                <Actions {...here} memory={memory} />
              </article>
            ) : (
              <Notice title={first ? "This memory was erased" : "No such memory at this point"}>
                <p>
                  {first
                    ? "Its content is gone from every point in time."
                    : "It may have been remembered later, or erased since."}
                </p>
                {!first && (
                  <button type="button" onClick={here.toNow}>
                    Look at the latest
                  </button>
                )}
              </Notice>
            )}
            {first && <Timeline {...here} id={id} slot={memory?.key} />}
            <Usage {...here} id={id} />
          </div>
          {memory && (
            <div>
              <Relatives {...here} title="Superseded by" ids={memory.supersededBy ? [memory.supersededBy] : []} />
              <Relatives {...here} title="Supersedes" ids={first?.supersedes ?? []} />
              <Relatives {...here} title="Derived from" ids={memory.derivedFrom ?? []} />
              <Details memory={memory} />
            </div>
          )}
        </div>
      )}
    </Await>
  );
}

function Details({ memory }: { memory: Memory }): VNode {
  const { relation, validTo, expiresAt, value, metadata } = memory;
  const facts = {
    Id: memory.id,
    Version: memory.version,
    Recorded: timeOf(memory.recordedAt),
    "True from": timeOf(memory.validFrom),
    "True until": validTo && timeOf(validTo),
    Expires: expiresAt && timeOf(expiresAt),
    Session: memory.session,
    Role: memory.role,
    Relation: relation && `${relation.subject} → ${relation.predicate} → ${relation.object}`,
    Importance: memory.importance,
    Confidence: memory.confidence,
    Source: memory.source?.reference,
    Value: JSON.stringify(value, null, 1),
    Metadata: JSON.stringify(metadata, null, 1),
  };
  return (
    <section>
      <h2>Details</h2>
      <dl class="panel padded facts small">
        {Object.entries(facts)
          .filter(([, fact]) => fact !== undefined)
          .map(([name, fact]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd class="stored">{fact}</dd>
            </div>
          ))}
      </dl>
    </section>
  );
}
