import { iso } from "@annalist/core";
import type { VNode } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { periodOf, TIME_HELP } from "./typed-time.ts";
import { timeOf } from "./wording.ts";

interface Props {
  label: string;
  type?: "text" | "search" | "number" | "date";
  value?: string;
  min?: number;
  max?: number | string;
  placeholder?: string;
  /** Takes each text as it is typed, or says what is wrong with it. */
  onText(text: string): unknown;
}

/** An input that follows the page, except while it is being typed in. What it cannot use, it explains when it is left. */
export function Field({ label, value = "", onText, ...rest }: Props): VNode {
  const [typed, setTyped] = useState<{ text: string; problem?: string; left?: boolean }>();
  const input = useRef<HTMLInputElement>(null);
  const id = useId();
  useEffect(() => void (document.activeElement === input.current || setTyped(undefined)), [value]);
  useEffect(() => {
    const follow = (): void => setTyped(undefined);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  function take({ value: text, validity }: HTMLInputElement): void {
    const problem = validity.badInput ? "This is not complete." : onText(text.trim());
    setTyped({ text, problem: typeof problem === "string" ? problem : undefined });
  }
  function leave({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    // A date that is half typed raises no input event.
    if (currentTarget.validity.badInput) take(currentTarget);
    setTyped((it) => (it?.problem ? { ...it, left: true } : undefined));
  }
  return (
    <div class="field">
      <label>
        {label}
        <input
          {...(rest as object)}
          ref={input}
          value={typed?.text ?? value}
          aria-invalid={typed?.left}
          aria-describedby={typed?.left ? id : undefined}
          onInput={({ currentTarget }) => take(currentTarget)}
          onKeyDown={(event) => event.key === "Enter" && leave(event)}
          onBlur={leave}
        />
      </label>
      {typed?.left && (
        <p id={id} class="small" role="alert">
          {typed.problem}
        </p>
      )}
    </div>
  );
}

interface TimeProps {
  label: string;
  value?: string;
  /** Which end of a typed day, minute or second is meant. */
  edge: "first" | "last";
  onTime(time: string | undefined): void;
}

export function TimeField({ label, value, edge, onTime }: TimeProps): VNode {
  function take(text: string): unknown {
    const period = periodOf(text);
    if (text && !period) return TIME_HELP;
    return onTime(period && iso(edge === "first" ? period.start : period.end - 1));
  }
  return <Field label={label} placeholder="yyyy-mm-dd hh:mm" value={value && timeOf(value)} onText={take} />;
}
