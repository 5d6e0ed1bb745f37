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
  changes: Change[];
  /** With those of the other memories that have held its key. */
  timeline: Change[];
}

async function storyOf({ space, when }: Here, id: string): Promise<Story> {
  const { asOf, validAt } = when;
  const [{ changes }, current, valid] = await Promise.all([
    space.history(id, { asOf }),
    space.get(id, { asOf }),
    !validAt || space.get(id, when),
  ]);
  // `get` leaves out what is forgotten or expired, and the history does not.
  const memory = current ?? changes.at(-1)?.memory;
  const status = current || memory?.status === "forgotten" ? memory?.status : "expired";
  const timeline = memory?.key ? (await space.history({ key: memory.key }, { asOf })).changes : changes;
  return { memory, status, holds: Boolean(valid), changes, timeline };
}

export function MemoryPage(here: Here): VNode {
  const { id = "", validAt = "" } = here.address;
  return (
    <Await answer={useAnswer(() => storyOf(here, id), [here.when])}>
      {({ memory, status, holds, changes, timeline }) => (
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
              <Notice title={changes.length > 0 ? "This memory was erased" : "No such memory at this point"}>
                <p>
                  {changes.length > 0
                    ? "Its content is gone from every point in time."
                    : "It may have been remembered later, or erased since."}
                </p>
                {changes.length === 0 && (
                  <button type="button" onClick={here.toNow}>
                    Look at the latest
                  </button>
                )}
              </Notice>
            )}
            <Timeline id={id} changes={timeline} slot={memory?.key} />
            <Usage {...here} id={id} />
          </div>
          {memory && (
            <div>
              <Relatives {...here} title="Superseded by" ids={memory.supersededBy ? [memory.supersededBy] : []} />
              <Relatives {...here} title="Supersedes" ids={changes.flatMap(({ supersedes = [] }) => supersedes)} />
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
