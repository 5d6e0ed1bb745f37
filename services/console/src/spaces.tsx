import type { RemoteStore } from "@annalist/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { hrefOf } from "./address.ts";
import { Await, useAnswer } from "./answer.tsx";
import { Notice } from "./notice.tsx";
import { counted, numeral } from "./wording.ts";

const SHOWN = 200;

export function Spaces({ store }: { store: RemoteStore }): VNode {
  const [part, setPart] = useState("");
  return (
    <>
      <div class="toolbar">
        <h1>Spaces</h1>
        <input
          type="search"
          aria-label="Filter spaces"
          placeholder="Filter by name"
          value={part}
          onInput={(event) => setPart(event.currentTarget.value)}
        />
      </div>
      <Await answer={useAnswer(() => store.spaces(), [])}>
        {({ spaces }) => {
          const matching = spaces.filter(({ space }) => space.toLowerCase().includes(part.trim().toLowerCase()));
          if (spaces.length === 0) {
            return (
              <Notice title="No spaces yet">
                <p>A space appears with its first memory, if this token covers it.</p>
                <code class="command">annalist remember acme:user:ana "Lives in Paris" --key city</code>
              </Notice>
            );
          }
          if (matching.length === 0) return <Notice title="No space has that in its name" />;
          return (
            <>
              <ul class="panel rows">
                {matching.slice(0, SHOWN).map(({ space, revision }) => (
                  <li key={space} class="split">
                    <a class="stored whole-row" href={hrefOf({ space })}>
                      {space}
                    </a>
                    <span class="muted small">{counted(revision, "event")}</span>
                  </li>
                ))}
              </ul>
              {matching.length > SHOWN && (
                <p class="muted">
                  These are the first {SHOWN} of {numeral(matching.length)}. Filter to find the rest.
                </p>
              )}
            </>
          );
        }}
      </Await>
    </>
  );
}
