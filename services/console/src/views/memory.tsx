import type { Memory } from "@annalist/client";
import type { Output } from "@annalist/core";
import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import { Actions } from "../dialogs/actions.tsx";
import { Facts } from "../facts.tsx";
import type { Here } from "../here.ts";
import { Badges, MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { Paged } from "../pager.tsx";
import { timeOf } from "../wording.ts";
import { Timeline, Usage } from "./history.tsx";

type Inspected = Output<"inspect">["memories"][number];

export function MemoryPage(here: Here): VNode {
  const { space, when, address } = here;
  const { id = "" } = address;
  return (
    <Await answer={useAnswer(async () => (await space.inspect(id, when)).memories[0] as Inspected, [when])}>
      {({ memory, state, remembered }) => (
        <div class="columns">
          <div>
            {when.validAt && memory && state !== "current" && (
              <Notice
                tone="warn"
                title={`Asked what was true at ${timeOf(when.validAt)}, the agent is not given this`}
              />
            )}
            {memory ? (
              <article class="panel padded">
                <p class="stored lead">{memory.text}</p>
                <Badges {...{ memory, state }} />
                <Actions {...here} memory={memory} />
              </article>
            ) : (
              <Missing erased={state === "erased"} toNow={here.toNow} />
            )}
            {state !== "unknown" && <Timeline {...here} subject={{ id }} />}
            {memory?.key && <Timeline {...here} subject={{ key: memory.key }} />}
            <Usage {...here} id={id} />
          </div>
          {memory && (
            <div>
              <Relatives {...here} title="Superseded by" ids={memory.supersededBy ? [memory.supersededBy] : []} />
              <Relatives {...here} title="Supersedes" ids={remembered?.supersedes ?? []} />
              <Relatives {...here} title="Derived from" ids={memory.derivedFrom ?? []} />
              <Details memory={memory} learnedAt={remembered?.recordedAt} />
            </div>
          )}
        </div>
      )}
    </Await>
  );
}

function Missing({ erased, toNow }: { erased: boolean; toNow(): void }): VNode {
  return erased ? (
    <Notice title="This memory was erased">
      <p>Its content is gone from every point in time.</p>
    </Notice>
  ) : (
    <Notice title="No such memory at this point">
      <p>It may have been remembered later, or its content may be gone.</p>
      <button type="button" onClick={toNow}>
        Look at the latest
      </button>
    </Notice>
  );
}

function Relatives({ title, ids, ...here }: Here & { title: string; ids: string[] }): VNode | null {
  if (ids.length === 0) return null;
  return (
    <section>
      <h2>{title}</h2>
      <Paged items={[...new Set(ids)].reverse()}>{(page) => <ByIds {...here} ids={page} />}</Paged>
    </section>
  );
}

function ByIds({ space, when, ids }: Here & { ids: string[] }): VNode {
  return (
    <Await answer={useAnswer(() => space.inspect(ids, when), [ids, when])}>
      {({ memories }) => (
        <ul class="panel rows">
          {memories.map(({ id, memory, state }) =>
            memory ? (
              <MemoryRow key={id} {...{ memory, state }} />
            ) : (
              <li key={id} class="muted">
                {state === "erased" ? "An erased memory" : "A memory whose content is gone"}
              </li>
            ),
          )}
        </ul>
      )}
    </Await>
  );
}

function Details({ memory, learnedAt }: { memory: Memory; learnedAt?: string }): VNode {
  const { session, relation, validTo, expiresAt, value, metadata } = memory;
  const facts = {
    Id: memory.id,
    Version: memory.version,
    "First learned": learnedAt && timeOf(learnedAt),
    "Last changed": memory.version > 1 ? timeOf(memory.recordedAt) : undefined,
    "True from": timeOf(memory.validFrom),
    "True until": validTo && timeOf(validTo),
    Expires: expiresAt && timeOf(expiresAt),
    Session: session && <a href={linkTo({ view: "conversations", id: session })}>{session}</a>,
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
      <Facts facts={facts} panel />
    </section>
  );
}
