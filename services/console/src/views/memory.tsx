import type { Memory } from "@annalist/client";
import type { VNode } from "preact";
import { linkHere, linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import { Actions } from "../dialogs/actions.tsx";
import { Facts } from "../facts.tsx";
import type { Here } from "../here.ts";
import { type Inspected, inspectAt } from "../inspected.ts";
import { Badges, MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { Paged } from "../pager.tsx";
import { numeral, timeOf } from "../wording.ts";
import { ForgottenPassages, Words } from "../words.tsx";
import { Timeline, Usage } from "./history.tsx";

export function MemoryPage(here: Here): VNode {
  const { space, when, address } = here;
  const { id = "" } = address;
  return (
    <Await answer={useAnswer(async () => [...(await inspectAt(space, [id], when)).values()][0] as Inspected, [when])}>
      {({ memory, state, remembered, ...marks }) => (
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
                <p class="stored lead">
                  <Words text={memory.text} marks={marks} length={Infinity} />
                </p>
                <Badges {...{ memory, state, marks }} />
                <ForgottenPassages {...marks} />
                <Actions {...here} {...{ memory, marks }} />
              </article>
            ) : state === "erased" ? (
              <Notice title="This memory was erased">
                <p>Its content is gone from every point in time.</p>
              </Notice>
            ) : (
              <NotYet {...here} id={id} />
            )}
            {memory?.derivedFrom && <Passages {...here} id={id} />}
            {state !== "unknown" && <Timeline {...here} subject={{ id }} />}
            {memory?.key && <Timeline {...here} subject={{ key: memory.key }} />}
            {state !== "unknown" && <Usage {...here} id={id} />}
          </div>
          {memory && (
            <div>
              <Relatives {...here} title="Outdated by" ids={marks.outdatedBy ?? []} />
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

/** For a memory that the page's point does not have. */
function NotYet({ space, id }: Here & { id: string }): VNode {
  return (
    <Await answer={useAnswer(async () => (await space.inspect(id)).memories[0] as Inspected, [])}>
      {({ remembered: first }) =>
        first ? (
          <Notice title={`This memory was first written on ${timeOf(first.recordedAt)}`}>
            <a href={linkHere({ asOf: String(first.revision) })}>Go to revision {numeral(first.revision)}</a>
          </Notice>
        ) : (
          <Notice title="This space has no such memory" />
        )
      }
    </Await>
  );
}

/** The words that a fact was drawn from, and the model that drew it. */
function Passages({ space, when: { asOf }, id }: Here & { id: string }): VNode {
  return (
    <Await answer={useAnswer(() => space.history(id, { asOf, limit: 1 }), [asOf])}>
      {({ changes: [{ passages, model, instructionsVersion } = {}] }) =>
        passages && (
          <section>
            <h2>It came from these words</h2>
            <div class="panel padded">
              {passages.map(({ turn, text }) => (
                <blockquote key={turn + text}>
                  <a class="stored" href={linkTo({ view: "memory", id: turn })}>
                    {text}
                  </a>
                </blockquote>
              ))}
              {model && <Facts facts={{ Model: model, Instructions: instructionsVersion }} />}
            </div>
          </section>
        )
      }
    </Await>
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
    <Await answer={useAnswer(() => inspectAt(space, ids, when), [ids, when])}>
      {(seen) => (
        <ul class="panel rows">
          {[...seen.values()].map(({ id, memory, state, ...marks }) =>
            memory ? (
              <MemoryRow key={id} {...{ memory, state, marks }} />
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
