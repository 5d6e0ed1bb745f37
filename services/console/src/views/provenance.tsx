import type { Change, Memory } from "@annalist/client";
import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { LogEntry } from "../log-entry.tsx";
import { excerptOf, MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { PAGE, Paged, usePages } from "../pager.tsx";
import { validityOf } from "../wording.ts";
import { Edits } from "./changes.tsx";

/** With a key, it also has the changes of the other memories that have held it. */
export function Timeline({ space, when: { asOf }, id, slot }: Here & { id: string; slot?: string }): VNode {
  const { start: cursor, pager } = usePages<string>(["history", space.name, id, asOf]);
  async function read(): Promise<{ changes: (Change & { before?: Memory })[]; cursor?: string }> {
    const page = await space.history(slot ? { key: slot } : id, { asOf, order: "newest", limit: PAGE, cursor });
    const withEarlier = page.changes.map(async (change, index) => {
      const { type, memory } = change;
      if (type !== "revised" || !memory) return change;
      const earlier = page.changes.slice(index + 1).find((it) => it.memory?.id === memory.id);
      return { ...change, before: earlier?.memory ?? (await versionBefore(space, memory)) };
    });
    return { ...page, changes: await Promise.all(withEarlier) };
  }
  return (
    <section>
      <h2>History {slot && <bdi class="badge key">{slot}</bdi>}</h2>
      <Await answer={useAnswer(read, [id, slot, asOf, cursor])}>
        {(page) => (
          <>
            <ol class="panel timeline">
              {page.changes.map(({ before, ...change }) => {
                const { memory, revision } = change;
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
            {pager(page.cursor)}
          </>
        )}
      </Await>
    </section>
  );
}

async function versionBefore(space: Here["space"], { id, revision }: Memory): Promise<Memory | undefined> {
  const { changes } = await space.history(id, { asOf: revision, order: "newest", limit: 2 });
  return changes.find((change) => change.revision < revision)?.memory;
}

export function Usage({ space, when: { asOf }, id }: Here & { id: string }): VNode {
  const { start: cursor, pager } = usePages<string>(["usage", space.name, id, asOf]);
  return (
    <section>
      <h2>Retrieved and used</h2>
      <Await answer={useAnswer(() => space.usage(id, { asOf, order: "newest", limit: PAGE, cursor }), [asOf, cursor])}>
        {({ retrieved, used, cursor: next }) => {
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
            <>
              <ol class="panel rows">
                {entries.map(({ trace, ...entry }) => (
                  <li key={entry.revision}>
                    <LogEntry {...entry}>
                      {trace && <a href={linkTo({ view: "trace", id: trace })}>What the agent asked and was given</a>}
                    </LogEntry>
                  </li>
                ))}
              </ol>
              {pager(next)}
            </>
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
  const latest = async (id: string) => ({
    id,
    memory: (await space.history(id, { asOf, order: "newest", limit: 1 })).changes[0]?.memory,
  });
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
