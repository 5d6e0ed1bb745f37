import type { ErasurePreview } from "@annalist/core";
import type { VNode } from "preact";
import { counted, countedMemories } from "../wording.ts";

const MOST_QUOTED = 8;

/** What an erasure takes, and which words it leaves elsewhere. */
export function Preview({ memories, traces, remains }: ErasurePreview): VNode {
  const queries = traces.length > 0 ? ` and ${counted(traces.length, "traced query", "traced queries")}` : "";
  return (
    <>
      <Quotes
        title={`What goes: ${countedMemories(memories.length)}${queries}`}
        texts={memories.map(({ text }) => text)}
      />
      {remains.length > 0 && (
        <Quotes
          title="What stays, though it may speak of them"
          texts={remains.map(
            ({ type, space, text }) => `A ${type} in ${space ?? "another space"}${text ? `: ${text}` : ""}`,
          )}
        />
      )}
    </>
  );
}

export function Quotes({ title, texts }: { title: string; texts: string[] }): VNode {
  return (
    <div class="quotes">
      <strong>{title}</strong>
      <ul class="small">
        {texts.slice(0, MOST_QUOTED).map((text, index) => (
          <li key={index} class="stored excerpt">
            {text}
          </li>
        ))}
        {texts.length > MOST_QUOTED && <li class="muted">and {counted(texts.length - MOST_QUOTED, "more", "more")}</li>}
      </ul>
    </div>
  );
}
