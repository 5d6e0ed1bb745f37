import type { Change } from "@annalist/client";
import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { LogEntry } from "../log-entry.tsx";
import { excerptOf, MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { Paged } from "../pager.tsx";
import { validityOf } from "../wording.ts";
import { Edits } from "./changes.tsx";

export function Timeline({ id, changes, slot }: { id: string; changes: Change[]; slot?: string }): VNode | null {
  if (changes.length === 0) return null;
  const earlier = ({ memory, revision }: Change): Change | undefined =>
    changes.findLast((change) => change.revision < revision && change.memory?.id === memory?.id);
  return (
    <section>
      <h2>History {slot && <bdi class="badge key">{slot}</bdi>}</h2>
      <Paged items={changes.toReversed()}>
        {(page) => (
          <ol class="panel timeline">
            {page.map((change) => {
              const { memory, type, revision } = change;
              const before = type === "revised" && earlier(change)?.memory;
              return (
                <li key={revision} aria-current={memory?.id === id}>
                  <LogEntry {...change}>
                    {memory && (
                      <>
                        <a class="stored excerpt" href={linkTo({ view: "memory", id: memory.id })}>
                          {excerptOf(memory.text)}
                        </a>
                        <p class="muted small">
                          version {memory.version}, true {validityOf(memory)}
                        </p>
                        {before && <Edits before={before} after={memory} />}
                      </>
                    )}
                  </LogEntry>
                </li>
              );
            })}
          </ol>
        )}
      </Paged>
    </section>
  );
}

export function Usage({ space, when: { asOf }, id }: Here & { id: string }): VNode {
  return (
    <section>
      <h2>Retrieved and used</h2>
      <Await answer={useAnswer(() => space.usage(id, { asOf }), [asOf])}>
        {({ retrieved, used }) => {
          const entries = Object.entries({ retrieved, used })
            .flatMap(([type, list]) => list.map((entry) => ({ ...entry, type })))
            .sort((a, b) => b.revision - a.revision);
          return entries.length === 0 ? (
            <Notice title="No record by this point">
              <p>
                A read is recorded if it passes <code>trace: true</code>, and a use by <code>markUsed</code>.
              </p>
            </Notice>
          ) : (
            <Paged items={entries}>
              {(page) => (
                <ol class="panel rows">
                  {page.map(({ trace, ...entry }) => (
                    <li key={entry.revision}>
                      <LogEntry {...entry}>
                        {trace && <a href={linkTo({ view: "trace", id: trace })}>What the agent asked and was given</a>}
                      </LogEntry>
                    </li>
                  ))}
                </ol>
              )}
            </Paged>
          );
        }}
      </Await>
    </section>
  );
}

export function Relatives({ title, ids, ...here }: Here & { title: string; ids: string[] }): VNode | null {
  if (ids.length === 0) return null;
  return (
    <section>
      <h2>{title}</h2>
      <Paged items={[...new Set(ids)].reverse()}>{(page) => <ByIds {...here} ids={page} />}</Paged>
    </section>
  );
}

function ByIds({ space, when: { asOf }, ids }: Here & { ids: string[] }): VNode {
  const latest = async (id: string) => ({ id, memory: (await space.history(id, { asOf })).changes.at(-1)?.memory });
  return (
    <Await answer={useAnswer(() => Promise.all(ids.map(latest)), [ids, asOf])}>
      {(found) => (
        <ul class="panel rows">
          {found.map(({ id, memory }) =>
            memory ? (
              <MemoryRow key={id} memory={memory} />
            ) : (
              <li key={id} class="muted">
                An erased memory
              </li>
            ),
          )}
        </ul>
      )}
    </Await>
  );
}
