import { messageOf } from "@annalist/core";
import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import { Notice } from "./notice.tsx";

export interface Answer<T> {
  value?: T;
  error?: unknown;
  /** Whether a newer one is on its way. */
  stale: boolean;
  again(): void;
}

/** When this changes, every question within it is asked again. */
export const Edition = createContext("");

/** Asks whenever the inputs change, but one question at a time: a drag skips the points that it has already passed. */
export function useAnswer<T>(ask: () => Promise<T>, inputs: unknown[]): Answer<T> {
  const [attempt, setAttempt] = useState(0);
  const [settled, settle] = useState<{ question: string; value?: T; error?: unknown }>();
  const asking = useRef(false);
  const question = JSON.stringify([attempt, useContext(Edition), inputs]);
  const stale = settled?.question !== question;

  useEffect(() => {
    if (!stale || asking.current) return;
    asking.current = true;
    void ask()
      .then(
        (value) => ({ value }),
        (error: unknown) => ({ error }),
      )
      .then((outcome) => {
        asking.current = false;
        settle({ question, ...outcome });
      });
  });
  return { value: settled?.value, error: settled?.error, stale, again: () => setAttempt((count) => count + 1) };
}

let everFocused = false;
addEventListener("focusin", () => {
  everFocused = true;
});

/** Shows an answer, what went wrong, or that it is awaited. The last answer stays until the next one comes. */
export function Await<T>({ answer, children }: { answer: Answer<T>; children(value: T): ComponentChildren }): VNode {
  const { value, error, stale, again } = answer;
  const region = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // The link or button that had the focus is gone. Without this, the keyboard would start again from the top.
    if (everFocused && document.activeElement === document.body) region.current?.focus({ preventScroll: true });
  }, [value, error]);
  return (
    <div class="answer" aria-busy={stale} tabIndex={-1} ref={region}>
      {value !== undefined ? (
        children(value)
      ) : stale ? (
        <p class="loading">Loading…</p>
      ) : (
        <Notice tone="bad" title="This could not be loaded">
          <p>{messageOf(error)}</p>
          <button type="button" onClick={again}>
            Try again
          </button>
        </Notice>
      )}
    </div>
  );
}
