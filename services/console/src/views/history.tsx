import type { Output } from "@annalist/core";
import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { LogEntry } from "../log-entry.tsx";
import { excerptOf } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { PAGE, usePages } from "../pager.tsx";
import { validityOf } from "../wording.ts";
import { Edits } from "./edits.tsx";

const ALL_ANSWERS = { view: "answers", request: "", since: "", until: "" };

type Subject = { id: string } | { key: string };

/** The changes to one memory, or to all that have held a key, as the API's history has them. */
export function Timeline({ space, address, when: { asOf }, subject }: Here & { subject: Subject }): VNode {
  const { start: cursor, pager } = usePages<string>(["history", space.name, subject, asOf]);
  const read = (): Promise<Output<"history">> =>
    space.history(subject, { asOf, order: "newest", limit: PAGE, cursor, before: true });
  const ofKey = "key" in subject;
  return (
    <section aria-label={ofKey ? "History of the key" : "History of this memory"}>
      <h2>
        History{" "}
        {ofKey && (
          <>
            of the key <bdi class="badge key">{subject.key}</bdi>
          </>
        )}
      </h2>
      <Await answer={useAnswer(read, [subject, asOf, cursor])}>
        {(page) => (
          <>
            <ol class="panel timeline">
              {page.changes.map(({ before, memory, ...change }) => (
                <li key={change.revision} aria-current={ofKey && memory?.id === address.id}>
                  <LogEntry {...change}>
                    {memory && (
                      <>
                        <a class="stored excerpt" href={linkTo({ view: "memory", id: memory.id })}>
                          {excerptOf(memory.text)}
                        </a>
                        <p class="muted small">
                          version {memory.version}, true {validityOf(memory)}
                        </p>
                        {before && change.type === "revised" && <Edits before={before} after={memory} />}
                      </>
                    )}
                  </LogEntry>
                </li>
              ))}
            </ol>
            {pager(page.cursor)}
          </>
        )}
      </Await>
    </section>
  );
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
      <p class="badges">
        <a href={linkTo({ ...ALL_ANSWERS, id })}>All the answers that were given it, and whom they were for</a>
        <a href={linkTo({ ...ALL_ANSWERS, memory: id })}>Why was it not given to an answer?</a>
      </p>
    </section>
  );
}
