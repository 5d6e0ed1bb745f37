import type { MemoryEvent, RemoteStore } from "@annalist/client";
import type { VNode } from "preact";
import { linkTo } from "./address.ts";
import { excerptOf } from "./memory-row.tsx";
import { countedMemories } from "./wording.ts";

/** How many of the memories that an event names are quoted. */
const MOST_QUOTED = 3;

/** What an event is about, in words. Many events hold only ids, so this may have to ask what those stood for then. */
export async function wordsOf(store: RemoteStore, event: MemoryEvent): Promise<VNode> {
  const { id, payload, revision } = event;
  const space = store.space(event.space);
  const link = (view: string, id: string, text: string): VNode => (
    <a key={id} class="stored excerpt" href={linkTo({ space: space.name, view, id })}>
      {excerptOf(text)}
    </a>
  );
  const note = (text: string): VNode => <p class="muted small">{text}</p>;
  const gone = <p class="muted">Its content is gone</p>;

  async function quoted(ids: string[]): Promise<VNode> {
    const first = ids.slice(0, MOST_QUOTED);
    // If they cannot be read, the event is still shown, and each memory's own page says why.
    const found = await space.inspect(first, { asOf: revision }).catch(() => undefined);
    return (
      <>
        {first.map((id, index) => {
          const { memory, state } = found?.memories[index] ?? {};
          return link("memory", id, memory?.text ?? (state === "erased" ? "An erased memory" : `Memory ${id}`));
        })}
        {ids.length > first.length && note(`and ${countedMemories(ids.length - first.length)} more`)}
      </>
    );
  }

  switch (event.type) {
    case "cleared":
      return <p>The whole space, which held {countedMemories(event.count)}</p>;
    case "erased":
    case "lost":
      return <p>{countedMemories(event.ids.length)}</p>;
    case "recalled": {
      if (!payload?.trace) return gone;
      const { query, requestId } = payload.trace;
      const asked = query ?? (await space.trace(id).catch(() => undefined))?.query;
      return (
        <>
          {link("trace", id, asked ?? "A read of several spaces")}
          {note(`returned ${countedMemories(event.ids.length)}${requestId ? `, for the request ${requestId}` : ""}`)}
        </>
      );
    }
    case "used":
      return quoted(event.ids);
    case "remembered":
    case "revised": {
      const replaced = event.type === "remembered" ? event.standings.length - 1 : 0;
      if (!payload?.content) return gone;
      return (
        <>
          {link("memory", id, payload.content.text)}
          {replaced > 0 && note(`in place of ${countedMemories(replaced)}`)}
        </>
      );
    }
    default:
      event.type satisfies "forgotten" | "reinstated" | "confirmed";
      return payload ? quoted("standings" in event ? event.standings.map(({ id }) => id) : [id]) : gone;
  }
}
