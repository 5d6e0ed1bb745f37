import { type Kind, kind as kinds, type Output } from "@annalist/core";
import type { VNode } from "preact";
import { amend } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { PAGE, usePages } from "../pager.tsx";
import { timeOf } from "../wording.ts";
import { Hits } from "./hits.tsx";
import { PartOfDay } from "./part-of-day.tsx";

const STATUSES = { "": "Current", superseded: "Superseded", forgotten: "Forgotten", all: "Everything held" };

export function Memories(here: Here): VNode {
  const { query = "", kind = "", status = "" } = here.address;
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
        {!query.trim() && (
          <select aria-label="Status" value={status} onChange={(event) => amend({ status: event.currentTarget.value })}>
            {Object.entries(STATUSES).map(([value, title]) => (
              <option key={value} value={value}>
                {title}
              </option>
            ))}
          </select>
        )}
      </search>
      <PartOfDay {...here} kind={options.kind} />
      {query.trim() ? <Search {...here} {...{ query, options }} /> : <Listing {...here} options={options} />}
    </section>
  );
}

type Props = Here & { options: Here["when"] & { kind?: Kind; limit: number } };

function Listing({ space, address, when, options: given }: Props): VNode {
  const options = { ...given, status: address.status as "all" | undefined };
  const { start: cursor, pager } = usePages<string>([space.name, options]);

  async function read(): Promise<Output<"list"> & { states: Map<string, string> }> {
    const page = await space.list({ ...options, order: "newest", cursor });
    // A memory that has expired, has ended or is not yet true still has the status "active".
    const ids = options.status ? page.memories.filter(({ status }) => status === "active").map(({ id }) => id) : [];
    const inspected = ids.length > 0 ? (await space.inspect(ids, when)).memories : [];
    return { ...page, states: new Map(inspected.map(({ id, state }) => [id, state])) };
  }
  return (
    <Await answer={useAnswer(read, [options, cursor])}>
      {(page) =>
        page.memories.length === 0 && !cursor ? (
          <Nothing {...options}>Move the slider, or look at what is superseded or forgotten.</Nothing>
        ) : (
          <>
            <ul class="panel rows">
              {page.memories.map((memory) => (
                <MemoryRow key={memory.id} memory={memory} state={page.states.get(memory.id)} />
              ))}
            </ul>
            {pager(page.cursor)}
          </>
        )
      }
    </Await>
  );
}

function Search({ space, options, query }: Props & { query: string }): VNode {
  return (
    <Await answer={useAnswer(() => space.recall(query, options), [query, options])}>
      {(found) => (
        <Hits {...found}>
          <Nothing {...options}>
            The agent would have recalled nothing either. Try other words, or another time.
          </Nothing>
        </Hits>
      )}
    </Await>
  );
}

/** An empty result, which names the filters that may be its cause. `children` is the advice for when there are none. */
function Nothing({ kind, validAt, status, children }: Props["options"] & { status?: string; children: string }): VNode {
  const filters = [
    kind && `of the kind ${kind}`,
    status && status !== "all" && `that is ${status}`,
    validAt && `that was true at ${timeOf(validAt)}`,
  ].filter(Boolean);
  return filters.length === 0 ? (
    <Notice title="Nothing at this point">
      <p>{children}</p>
    </Notice>
  ) : (
    <Notice title={`Nothing ${filters.join(" and ")}`}>
      <button type="button" onClick={() => amend({ kind: "", status: "", validAt: "" })}>
        Clear the filters
      </button>
    </Notice>
  );
}
