import type { Memory, Snapshot } from "@annalist/client";
import type { Output } from "@annalist/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";

/** Finds the memory that an answer should have had: by its id, or among those that were current then or are now. */
export function MissedSearch({ store, space, trace }: Here & { trace: Output<"trace"> }): VNode {
  const [typed, setTyped] = useState("");
  const words = typed.trim();

  async function find(): Promise<Memory[]> {
    if (!words) return [];
    const searches = [trace.options.asOf as Snapshot, undefined].map((asOf) =>
      store.recall(trace.spaces, words, { asOf }),
    );
    // Words that are too long for an id are no error.
    const named = await space.inspect(words).catch(() => undefined);
    const found = [...(named?.memories ?? []), ...(await Promise.all(searches)).flatMap(({ hits }) => hits)];
    return [...new Map(found.flatMap(({ memory }) => (memory ? [[memory.id, memory]] : []))).values()];
  }
  return (
    <section>
      <h2>Why was a memory not given?</h2>
      <search class="toolbar">
        <input
          type="search"
          aria-label="Find the memory that is missing"
          placeholder="Its words, or its id"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </search>
      <Await answer={useAnswer(find, [words])}>
        {(memories) =>
          memories.length > 0 ? (
            <ul class="panel rows">
              {memories.map((memory) => (
                <MemoryRow key={memory.id} memory={memory} at={{ view: "why", id: trace.id, memory: memory.id }} />
              ))}
            </ul>
          ) : (
            words && (
              <Notice title="No memory that was current then, or is now, has those words">
                <p>For any other, open its own page and ask there.</p>
              </Notice>
            )
          )
        }
      </Await>
    </section>
  );
}
