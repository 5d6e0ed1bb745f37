import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

interface Props {
  label: string;
  type: "text" | "number" | "date" | "datetime-local";
  value: string;
  min?: number;
  max?: number | string;
  step?: number;
  placeholder?: string;
  onValue(value: string): void;
}

/** An input that follows the page, except while it is being typed in. */
export function Field({ label, value, onValue, ...rest }: Props): VNode {
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    const follow = (): void => setTyped(undefined);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return (
    <label>
      {label}
      <input
        {...(rest as object)}
        value={typed ?? value}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        onChange={({ currentTarget }) => currentTarget.validity.valid && onValue(currentTarget.value.trim())}
        onBlur={() => setTyped(undefined)}
      />
    </label>
  );
}
