import type { StoreOutput } from "@annalist/core";
import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import { EventFields, eventFilterOf } from "../event-fields.tsx";
import type { Here } from "../here.ts";
import { excerptOf } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { PAGE, usePages } from "../pager.tsx";
import { DamagedSpaces } from "../problem.tsx";
import { NO_QUERY, timeOf } from "../wording.ts";

/** The traced reads of a space or, given an id, those that returned that memory. Given a `memory`, each leads to why it lacks that. */
export function Answers({ store, space, address }: Here): VNode {
  const { id: memory, memory: missed } = address;
  const filter = { space: space.name, memory, ...eventFilterOf(address) };
  const { start: cursor, pager } = usePages<string>(["traces", filter]);
  const read = (): Promise<StoreOutput<"traces">> => store.traces({ ...filter, order: "newest", limit: PAGE, cursor });
  return (
    <section aria-label="Answers">
      {memory && (
        <h2>
          The answers that were given <a href={linkTo({ view: "memory", id: memory })}>this memory</a>
        </h2>
      )}
      {missed && (
        <h2>
          Choose the answer that lacks <a href={linkTo({ view: "memory", id: missed })}>this memory</a>
        </h2>
      )}
      <search class="toolbar fields filters">
        <EventFields {...address} />
      </search>
      <Await answer={useAnswer(read, [filter, cursor])}>
        {({ traces, damaged, cursor: next }) => (
          <>
            <DamagedSpaces damaged={damaged} />
            {traces.length === 0 ? (
              <Notice title="No traced answer matches">
                <p>
                  A read is recorded only if it passes <code>trace: true</code>.
                </p>
              </Notice>
            ) : (
              <ol class="panel rows">
                {traces.map((trace) => (
                  <TraceRow
                    key={trace.id}
                    {...trace}
                    href={linkTo({ view: missed ? "why" : "trace", id: trace.id, memory: missed })}
                  />
                ))}
              </ol>
            )}
            {pager(next)}
          </>
        )}
      </Await>
    </section>
  );
}

type Listed = StoreOutput<"traces">["traces"][number];

function TraceRow({ href, query, recordedAt, actor, requestId, spaces }: Listed & { href: string }): VNode {
  return (
    <li>
      <a class="stored whole-row excerpt" href={href}>
        {query === undefined ? <i>{NO_QUERY}</i> : excerptOf(query)}
      </a>
      <p class="badges muted small">
        <time dateTime={recordedAt}>{timeOf(recordedAt)}</time>
        {requestId && <bdi class="badge key">{requestId}</bdi>}
        {actor && (
          <span>
            by <bdi>{actor}</bdi>
          </span>
        )}
        {spaces.map((space) => (
          <bdi key={space} class="badge">
            {space}
          </bdi>
        ))}
      </p>
    </li>
  );
}
