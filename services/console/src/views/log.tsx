import type { MemoryEvent } from "@annalist/client";
import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { Await, Edition, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { excerptOf } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { Occasion } from "../occasion.tsx";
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
                      <Occasion {...event} reason={event.payload?.reason}>
                        <Subject event={event} />
                      </Occasion>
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
  const { type, id, payload } = event;
  if (type === "cleared") return <p>All {memories(event.count)}</p>;
  if (type === "erased") return <p>{memories(event.ids.length)}</p>;
  if (!payload) return <p class="muted">Its content was erased</p>;
  if (type === "recalled")
    return link("trace", id, `${payload.trace?.query ?? "A read"} → ${memories(event.ids.length)}`);
  if (type === "used" && event.trace) return link("trace", event.trace, memories(event.ids.length));
  if (type === "used") return <p>{memories(event.ids.length)}</p>;
  return link("memory", id, payload.content?.text ?? `Memory ${id}`);
}
