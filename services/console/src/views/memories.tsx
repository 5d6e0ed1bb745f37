import { type Kind, kind as kinds } from "@annalist/core";
import type { VNode } from "preact";
import { amend } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { PAGE, usePages } from "../pager.tsx";
import { Score } from "./score.tsx";

export function Memories(here: Here): VNode {
  const { query = "", kind = "" } = here.address;
  const options = { ...here.when, kind: (kind || undefined) as Kind | undefined, limit: PAGE };
  return (
    <section aria-label="Memories">
      <search class="toolbar">
        <input
          type="search"
          aria-label="Search memories"
          placeholder="Ask as the agent would"
          value={query}
          onInput={(event) => amend({ query: event.currentTarget.value })}
        />
        <select aria-label="Kind" value={kind} onChange={(event) => amend({ kind: event.currentTarget.value })}>
          <option value="">All kinds</option>
          {kinds.options.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      </search>
      {query.trim() ? <Hits {...here} {...{ query, options }} /> : <Listing {...here} options={options} />}
    </section>
  );
}

type Props = Here & { options: Here["when"] & { kind?: Kind; limit: number } };

function Listing({ space, options }: Props): VNode {
  const { start: cursor, pager } = usePages<string>([space.name, options]);
  return (
    <Await answer={useAnswer(() => space.list({ ...options, order: "newest", cursor }), [options, cursor])}>
      {(page) =>
        page.memories.length === 0 ? (
          <Notice title={`No ${options.kind ?? ""} memories at this point`}>
            <p>Move the slider, or clear the filters. The log shows what was forgotten or erased.</p>
          </Notice>
        ) : (
          <>
            <ul class="panel rows">
              {page.memories.map((memory) => (
                <MemoryRow key={memory.id} memory={memory} />
              ))}
            </ul>
            {pager(page.cursor)}
          </>
        )
      }
    </Await>
  );
}

function Hits({ space, options, query }: Props & { query: string }): VNode {
  return (
    <Await answer={useAnswer(() => space.recall(query, options), [query, options])}>
      {({ hits, degraded }) => (
        <>
          {degraded.map(({ message }) => (
            <Notice key={message} tone="warn" title="These results may be incomplete">
              <p>{message}</p>
            </Notice>
          ))}
          {hits.length === 0 ? (
            <Notice title="Nothing matches at this point">
              <p>The agent would have recalled nothing either. Try other words, or another time.</p>
            </Notice>
          ) : (
            <ol class="panel rows">
              {hits.map((hit) => (
                <MemoryRow key={hit.memory.id} memory={hit.memory}>
                  <Score hit={hit} best={hits[0]?.score ?? 1} />
                </MemoryRow>
              ))}
            </ol>
          )}
        </>
      )}
    </Await>
  );
}
