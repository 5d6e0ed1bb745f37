import { messageOf } from "@annalist/core";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

export type Fields = Record<string, string | undefined>;

export interface FormProps {
  /** What its button says. */
  verb: string;
  danger?: boolean;
  /** Shown until the first attempt. */
  problem?: string;
  submit(fields: Fields): Promise<void>;
  cancel?(): void;
  children: ComponentChildren;
}

/** A form that cannot be sent twice at once, and that keeps what was typed if it fails. */
export function Form({ verb, danger, problem: earlier, submit, cancel, children }: FormProps): VNode {
  const [{ busy, problem }, setState] = useState<{ busy?: boolean; problem?: string }>({ problem: earlier });

  function send(event: SubmitEvent): void {
    event.preventDefault();
    if (busy) return;
    setState({ busy: true });
    submit(Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Fields).then(
      () => setState({}),
      (error: unknown) => setState({ problem: messageOf(error) }),
    );
  }
  return (
    <form class="form" onSubmit={send}>
      {children}
      {problem && (
        <p class="notice bad" role="alert">
          {problem}
        </p>
      )}
      <footer>
        {cancel && (
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        )}
        <button type="submit" class={danger ? "danger" : "primary"} aria-disabled={busy}>
          {busy ? "Working…" : verb}
        </button>
      </footer>
    </form>
  );
}
