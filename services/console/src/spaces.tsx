import type { RemoteStore } from "@annalist/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { hrefOf } from "./address.ts";
import { Await, useAnswer } from "./answer.tsx";
import { Notice } from "./notice.tsx";
import { counted } from "./wording.ts";

const SHOWN = 200;
const READ_AT_ONCE = 1_000;

/** Reads pages until it has more matches than are shown. */
async function matching(store: RemoteStore, part: string): Promise<{ space: string; revision: number }[]> {
  const found = [];
  let cursor: string | undefined;
  do {
    const page = await store.spaces({ limit: READ_AT_ONCE, cursor });
    found.push(...page.spaces.filter(({ space }) => space.toLowerCase().includes(part)));
    cursor = page.cursor;
  } while (cursor && found.length <= SHOWN);
  return found;
}

export function Spaces({ store }: { store: RemoteStore }): VNode {
  const [part, setPart] = useState("");
  const wanted = part.trim().toLowerCase();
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
      <Await
        answer={useAnswer(async () => ({ spaces: await matching(store, wanted), filtered: wanted !== "" }), [wanted])}
      >
        {({ spaces, filtered }) => {
          if (spaces.length === 0 && !filtered) {
            return (
              <Notice title="No spaces yet">
                <p>A space appears with its first memory, if this token covers it.</p>
                <code class="command">annalist remember acme:user:ana "Lives in Paris" --key city</code>
              </Notice>
            );
          }
          if (spaces.length === 0) return <Notice title="No space has that in its name" />;
          return (
            <>
              <ul class="panel rows">
                {spaces.slice(0, SHOWN).map(({ space, revision }) => (
                  <li key={space} class="split">
                    <a class="stored whole-row" href={hrefOf({ space })}>
                      {space}
                    </a>
                    <span class="muted small">{counted(revision, "event")}</span>
                  </li>
                ))}
              </ul>
              {spaces.length > SHOWN && <p class="muted">These are the first {SHOWN}. Filter to find the rest.</p>}
            </>
          );
        }}
      </Await>
    </>
  );
}
