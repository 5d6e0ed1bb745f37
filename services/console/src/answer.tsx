import { isUnavailable } from "@annalist/core";
import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { noteDamage } from "./damage.ts";
import { hasCode, Problem } from "./problem.tsx";

export interface Answer<T> {
  value?: T;
  error?: unknown;
  /** Whether a newer one is on its way. */
  stale: boolean;
  /** Whether it answers other inputs than the present ones. */
  outdated: boolean;
  again(): void;
}

/** When this changes, every question within it is asked again. */
const Edition = createContext("");

/** Has every question within it asked again whenever `on` changes. */
export function Refresh({ on, children }: { on: unknown; children: ComponentChildren }): VNode {
  return <Edition.Provider value={`${useContext(Edition)} ${on}`}>{children}</Edition.Provider>;
}

/** Asks whenever the inputs change, but one question at a time: a drag skips the points that it has already passed. */
export function useAnswer<T>(ask: () => Promise<T>, inputs: unknown[]): Answer<T> {
  const [attempt, setAttempt] = useState(0);
  const [settled, settle] = useState<{ question: string; round: string; value?: T; error?: unknown }>();
  const asking = useRef(false);
  const question = JSON.stringify(inputs);
  const round = `${attempt} ${useContext(Edition)}`;
  const outdated = settled?.question !== question;
  const stale = outdated || settled?.round !== round;

  useEffect(() => {
    if (!stale || asking.current) return;
    asking.current = true;
    void ask()
      .then(
        (value) => ({ value }),
        // A lost connection does not make the last answer to the same question wrong.
        (error: unknown) => ({ error, value: isUnavailable(error) && !outdated ? settled?.value : undefined }),
      )
      .then((outcome: { value?: T; error?: unknown }) => {
        noteDamage(outcome.error ?? outcome.value);
        asking.current = false;
        settle({ question, round, ...outcome });
      });
  });
  const again = (): void => setAttempt((count) => count + 1);
  return { value: settled?.value, error: settled?.error, stale, outdated, again };
}

/** Asking again would get the same error. */
const FINAL = ["invalid", "not_found", "forbidden"] as const;

let everFocused = false;
addEventListener("focusin", () => {
  everFocused = true;
});

/** Shows an answer, what went wrong, or that it is awaited. The last answer stays, faded, until the next one comes. */
export function Await<T>({ answer, children }: { answer: Answer<T>; children(value: T): ComponentChildren }): VNode {
  const { value, error, stale, outdated, again } = answer;
  const region = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // The link or button that had the focus is gone. Without this, the keyboard would start again from the top.
    if (everFocused && document.activeElement === document.body) region.current?.focus({ preventScroll: true });
  }, [value, error]);
  return (
    <div class={`answer ${outdated ? "outdated" : ""}`} aria-busy={stale} tabIndex={-1} ref={region}>
      {outdated && <p class="loading">Loading…</p>}
      {error !== undefined && (
        <Problem error={error}>
          {!FINAL.some((code) => hasCode(error, code)) && (
            <p>
              This could not be loaded.{" "}
              <button type="button" class="link" onClick={again}>
                Try again
              </button>
            </p>
          )}
        </Problem>
      )}
      {value !== undefined && children(value)}
    </div>
  );
}
