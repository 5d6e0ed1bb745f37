import type { MemoryEvent } from "@annalist/client";
import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { Await, Edition, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { LogEntry } from "../log-entry.tsx";
import { excerptOf } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { PAGE, usePages } from "../pager.tsx";
import { counted } from "../wording.ts";
import { Health } from "./health.tsx";

export function Log(here: Here): VNode {
  const { space, address, when } = here;
  // New events do not turn the pages back; only moving in time does.
  const { start: last = when.asOf.revision, pager } = usePages<number>([space.name, address.asOf]);
  const after = Math.max(0, last - PAGE);

  async function page(): Promise<MemoryEvent[]> {
    const events: MemoryEvent[] = [];
    for await (const event of space.events({ after, asOf: last })) if (events.unshift(event) === last - after) break;
    return events;
  }
  return (
    <>
      {/* Verifying reads the whole log, so it is not repeated for each new event. */}
      <Edition.Provider value="">
        <Health {...here} />
      </Edition.Provider>
      <section>
        <h2>Events {!address.asOf && last === when.asOf.revision && <span class="badge good">live</span>}</h2>
        <Await answer={useAnswer(page, [last])}>
          {(events) =>
            events.length === 0 ? (
              <Notice title="No events by this point" />
            ) : (
              <>
                <ol class="panel rows">
                  {events.map((event) => (
                    <li key={event.revision}>
                      <LogEntry {...event} reason={event.payload?.reason}>
                        <Subject event={event} />
                      </LogEntry>
                    </li>
                  ))}
                </ol>
                {pager(after || undefined)}
              </>
            )
          }
        </Await>
      </section>
    </>
  );
}

function Subject({ event }: { event: MemoryEvent }): VNode {
  const link = (view: string, id: string, text: string): VNode => (
    <a class="stored excerpt" href={linkTo({ view, id })}>
      {excerptOf(text)}
    </a>
  );
  const memories = (count: number): string => counted(count, "memory", "memories");
  const { id, payload } = event;
  const unlessErased = (shown: VNode): VNode => (payload ? shown : <p class="muted">Its content was erased</p>);
  switch (event.type) {
    case "cleared":
      return <p>All {memories(event.count)}</p>;
    case "erased":
    case "lost":
      return <p>{memories(event.ids.length)}</p>;
    case "recalled":
      return unlessErased(link("trace", id, `${payload?.trace?.query ?? "A read"} → ${memories(event.ids.length)}`));
    case "used": {
      const used = memories(event.ids.length);
      return unlessErased(event.trace ? link("trace", event.trace, used) : <p>{used}</p>);
    }
    default:
      event.type satisfies "remembered" | "revised" | "forgotten" | "reinstated" | "confirmed";
      return unlessErased(link("memory", id, payload?.content?.text ?? `Memory ${id}`));
  }
}
