import { isDate, type Kind } from "@annalist/core";
import type { VNode } from "preact";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { MemoryRow } from "../memory-row.tsx";
import { PAGE, usePages } from "../pager.tsx";
import { dayOf } from "../wording.ts";

/** A read of a day is of its end, as the agent's would be. This has what was true only earlier in that day. */
export function PartOfDay({ space, when: { asOf, validAt }, kind }: Here & { kind?: Kind }): VNode | null {
  const options = { asOf, endedOn: isDate(validAt) ? validAt : undefined, kind, limit: PAGE };
  const { start: cursor, pager } = usePages<string>([space.name, options]);
  const answer = useAnswer(async () => options.endedOn && space.list({ ...options, cursor }), [options, cursor]);
  if (!options.endedOn) return null;
  return (
    <Await answer={answer}>
      {(page) =>
        page &&
        page.memories.length > 0 && (
          <section class="part-of-day">
            <h2>True on {dayOf(validAt ?? "")}, but not until its end</h2>
            <ul class="panel rows">
              {page.memories.map((memory) => (
                <MemoryRow key={memory.id} memory={memory} state="partly" />
              ))}
            </ul>
            {pager(page.cursor)}
          </section>
        )
      }
    </Await>
  );
}
