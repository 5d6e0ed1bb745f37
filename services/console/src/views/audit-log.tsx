import type { StoreEvent } from "@annalist/client";
import { eventType } from "@annalist/core";
import type { VNode } from "preact";
import { amend, hrefOf } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import { noteDamage } from "../damage.ts";
import { EventFields, eventFilterOf } from "../event-fields.tsx";
import { wordsOf } from "../event-words.tsx";
import { Field } from "../field.tsx";
import type { Visit } from "../here.ts";
import { LogEntry } from "../log-entry.tsx";
import { Notice } from "../notice.tsx";
import { PAGE, usePages } from "../pager.tsx";
import { hasCode, Problem } from "../problem.tsx";

interface Page {
  rows: VNode[];
  next?: string;
  /** The feed passes over a damaged space, and reports it at its end. */
  damage?: unknown;
}

/** The events of many spaces, the oldest first. */
export function AuditLog({ store, address }: Visit): VNode {
  const { prefix, actor, type = "" } = address;
  const filter = { prefix, actor, type: (type || undefined) as StoreEvent["type"], ...eventFilterOf(address) };
  const { start: after, pager } = usePages<string>(["audit", filter], ["Earlier", "Later"]);

  async function rowOf(event: StoreEvent): Promise<VNode> {
    const { space, revision, payload } = event;
    return (
      <li key={`${revision} ${space}`}>
        <LogEntry {...event} reason={payload?.reason} href={hrefOf({ space, view: "log", asOf: String(revision) })}>
          <bdi class="muted small">{space}</bdi>
          {await wordsOf(store, event)}
        </LogEntry>
      </li>
    );
  }
  async function read(): Promise<Page> {
    const events: StoreEvent[] = [];
    let damage: unknown;
    try {
      for await (const event of store.events({ ...filter, after })) if (events.push(event) > PAGE) break;
    } catch (error) {
      if (!hasCode(error, "corrupt")) throw error;
      noteDamage(error);
      damage = error;
    }
    const next = events.length > PAGE ? events[PAGE - 1]?.position : undefined;
    return { rows: await Promise.all(events.slice(0, PAGE).map(rowOf)), next, damage };
  }
  return (
    <section aria-label="Audit log">
      <search class="toolbar fields filters">
        <Field label="Actor" value={actor} placeholder="A token or an agent" read={(actor) => ({ actor })} />
        <label>
          Type
          <select value={type} onChange={(event) => amend({ type: event.currentTarget.value })}>
            <option value="">All types</option>
            {eventType.options.map((option) => (
              <option key={option}>{option}</option>
            ))}
          </select>
        </label>
        <EventFields {...address} />
      </search>
      <Await answer={useAnswer(read, [filter, after])}>
        {({ rows, next, damage }) => (
          <>
            {damage !== undefined && (
              <Problem error={damage}>
                <p>This list lacks the events that could not be checked.</p>
              </Problem>
            )}
            {rows.length > 0 ? <ol class="panel rows">{rows}</ol> : !damage && <Notice title="No event matches" />}
            {pager(next)}
          </>
        )}
      </Await>
    </section>
  );
}
