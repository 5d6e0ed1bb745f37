import type { VNode } from "preact";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { counted } from "../wording.ts";
import { PartOfDay } from "./part-of-day.tsx";

export function Profile(here: Here): VNode {
  return (
    <>
      <PartOfDay {...here} />
      <AsGiven {...here} />
    </>
  );
}

function AsGiven({ space, when }: Here): VNode {
  return (
    <Await answer={useAnswer(() => space.profile(when), [when])}>
      {({ text, memories, omitted }) =>
        memories.length + omitted === 0 ? (
          <Notice title="The profile is empty at this point">
            <p>It holds facts, procedures and whatever is pinned. Turns and documents are found by search.</p>
          </Notice>
        ) : (
          <div class="columns even">
            <section>
              <h2>As the agent is given it</h2>
              <pre class="panel stored">{text}</pre>
              {omitted > 0 && <p class="muted">{counted(omitted, "more memory", "more memories")} did not fit.</p>}
            </section>
            <section>
              <h2>Made from</h2>
              <ul class="panel rows">
                {memories.map((memory) => (
                  <MemoryRow key={memory.id} memory={memory} />
                ))}
              </ul>
            </section>
          </div>
        )
      }
    </Await>
  );
}
