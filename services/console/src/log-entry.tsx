import type { ComponentChildren, VNode } from "preact";
import { amend } from "./address.ts";
import { numeral, timeOf } from "./wording.ts";

const TONES: Record<string, string> = {
  remembered: "good",
  reinstated: "good",
  revised: "warn",
  superseded: "warn",
  forgotten: "warn",
  erased: "bad",
  lost: "bad",
  cleared: "bad",
};

interface Props {
  type: string;
  revision: number;
  recordedAt: string;
  actor?: string;
  reason?: string;
  children?: ComponentChildren;
}

/** Something that happened: what, when, by whom and why. */
export function LogEntry({ type, revision, recordedAt, actor, reason, children }: Props): VNode {
  return (
    <div class="log-entry">
      <span class={`badge ${TONES[type] ?? ""}`}>{type}</span>
      <div>
        {children}
        {reason && <q class="stored">{reason}</q>}
        <p class="badges muted small">
          <button
            type="button"
            class="link"
            title="Move the page to this revision"
            onClick={() => amend({ asOf: String(revision) })}
          >
            revision {numeral(revision)}
          </button>
          <time dateTime={recordedAt}>{timeOf(recordedAt)}</time>
          {actor && (
            <span>
              by <bdi>{actor}</bdi>
            </span>
          )}
        </p>
      </div>
    </div>
  );
}
