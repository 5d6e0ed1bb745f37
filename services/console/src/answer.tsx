import { messageOf } from "@annalist/core";
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Notice } from "./notice.tsx";

export interface Answer<T> {
  value?: T;
  error?: unknown;
  /** Whether a newer one is on its way. */
  stale: boolean;
  again(): void;
}

/** Asks whenever the inputs change, but one question at a time: a drag skips the points that it has already passed. */
export function useAnswer<T>(ask: () => Promise<T>, inputs: unknown[]): Answer<T> {
  const [attempt, setAttempt] = useState(0);
  const [settled, settle] = useState<{ question: string; value?: T; error?: unknown }>();
  const asking = useRef(false);
  const question = JSON.stringify([attempt, inputs]);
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

/** Shows an answer, what went wrong, or that it is awaited. The last answer stays until the next one comes. */
export function Await<T>({ answer, children }: { answer: Answer<T>; children(value: T): ComponentChildren }): VNode {
  const { value, error, stale, again } = answer;
  return (
    <div class="answer" aria-busy={stale}>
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
