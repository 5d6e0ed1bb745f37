import type { ErasurePreview } from "@annalist/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted, countedMemories, numeral } from "../wording.ts";

/** A list shows this many more at a time, since laying out a whole store would stall the browser. */
const AT_ONCE = 500;

/** All that an action takes. `forgotten` has the texts that an erasure only forgets. */
export type Reach = Partial<ErasurePreview> & { forgotten?: string[] };

/** Traces are left out, or a memory that an agent keeps recalling could never be confirmed. */
export function agreedOf({ memories = [], passages = [], forgotten = [] }: Reach): unknown {
  return [memories, passages, forgotten];
}

export function Preview({ memories = [], passages = [], traces = [], remains = [], forgotten = [] }: Reach): VNode {
  const queries = traces.length > 0 ? ` and ${counted(traces.length, "traced query", "traced queries")}` : "";
  const cut = (isErased: boolean): string[] =>
    passages.flatMap(({ text, erased }) => (erased === isErased ? text : []));
  return (
    <>
      <Quotes
        title={`What goes: ${countedMemories(memories.length)}${queries}`}
        texts={memories.map(({ text }) => text)}
      />
      <Quotes title="Passages that are erased from turns" texts={cut(true)} />
      <Quotes title="Passages that are forgotten in turns" texts={cut(false)} />
      <Quotes title="What may have its words, and is forgotten but not erased" texts={forgotten} />
      <Quotes
        title="What stays, though it may speak of them"
        texts={remains.map(
          ({ type, space, text }) => `A ${type} in ${space ?? "another space"}${text ? `: ${text}` : ""}`,
        )}
      />
    </>
  );
}

/** Nothing, if there are no texts. */
export function Quotes({ title, texts }: { title: string; texts: string[] }): VNode | null {
  const [most, setMost] = useState(AT_ONCE);
  if (texts.length === 0) return null;
  return (
    <div class="quotes">
      <strong>{title}</strong>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <ul class="small" tabIndex={0} aria-label={title}>
        {texts.slice(0, most).map((text, index) => (
          <li key={index} class="stored">
            {text}
          </li>
        ))}
      </ul>
      {texts.length > most && (
        <button type="button" class="link" onClick={() => setMost(most + AT_ONCE)}>
          Show more of the other {numeral(texts.length - most)}
        </button>
      )}
    </div>
  );
}
