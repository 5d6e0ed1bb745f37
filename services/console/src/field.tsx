import { iso } from "@annalist/core";
import type { VNode } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { type Address, amend, useAddress } from "./address.ts";
import { periodOf, TIME_HELP } from "./typed-time.ts";
import { timeOf } from "./wording.ts";

interface Props {
  label: string;
  type?: "text" | "search" | "number" | "date";
  value?: string;
  min?: number;
  max?: number | string;
  placeholder?: string;
  /** What each text changes in the address as it is typed, or what is wrong with it. */
  read(text: string): Address | string;
}

/** An input that follows the page, except while it is being typed in. What it cannot use, it explains when it is left. */
export function Field({ label, value = "", read, ...rest }: Props): VNode {
  const [typed, setTyped] = useState<{ text: string; undo: Address; problem?: string; left?: boolean }>();
  const address = useAddress();
  const input = useRef<HTMLInputElement>(null);
  const id = useId();
  useEffect(() => void (document.activeElement === input.current || setTyped(undefined)), [value]);
  useEffect(() => {
    const follow = (): void => setTyped(undefined);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  function take({ value: text, validity }: HTMLInputElement): void {
    const change = validity.badInput ? "This is not complete." : read(text.trim());
    const isRefused = typeof change === "string";
    // The start of a text that is refused may have been taken, and must not leave the page somewhere else.
    const before = Object.keys(isRefused ? {} : change).map((field) => [field, address[field as keyof Address]]);
    const undo = { ...Object.fromEntries(before), ...typed?.undo };
    amend(isRefused ? undo : change);
    setTyped({ text, undo, problem: isRefused ? change : undefined });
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
  /** The field of the address that it sets. */
  sets: keyof Address;
}

export function TimeField({ label, value, edge, sets }: TimeProps): VNode {
  function take(text: string): Address | string {
    const period = periodOf(text);
    if (text && !period) return TIME_HELP;
    return { [sets]: period && iso(edge === "first" ? period.start : period.end - 1) };
  }
  return <Field label={label} placeholder="yyyy-mm-dd hh:mm" value={value && timeOf(value)} read={take} />;
}
