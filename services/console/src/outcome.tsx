import type { ComponentChildren, VNode } from "preact";
import { Notice } from "./notice.tsx";
import { shared } from "./shared.ts";

/** What an action came to. It has no stored text, which an erasure would have to take from it. */
export interface Outcome {
  title: string;
  tone?: "good" | "warn";
  details?: ComponentChildren;
  /** Set if it cannot be looked up later. It then stays on every page until it is dismissed. */
  lasting?: boolean;
}

const latest = shared<Outcome | undefined>(undefined);
addEventListener("hashchange", () => latest.get()?.lasting || latest.set(undefined));

export const announce = latest.set;

export function LatestOutcome(): VNode | null {
  const outcome = latest.use();
  if (!outcome) return null;
  return (
    <Notice tone={outcome.tone ?? "good"} title={outcome.title}>
      {outcome.details}
      <button type="button" class="link" onClick={() => announce(undefined)}>
        Dismiss
      </button>
    </Notice>
  );
}
