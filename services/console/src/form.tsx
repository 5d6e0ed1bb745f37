import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Problem } from "./problem.tsx";

export type Fields = Record<string, string | undefined>;

export interface FormProps {
  /** What its button says. */
  verb: string;
  danger?: boolean;
  /** Shown until the first attempt. */
  error?: unknown;
  submit(fields: Fields): Promise<void>;
  cancel?(): void;
  /** Whether cancelling stops the work. If not, it is unavailable while the work goes on. */
  stoppable?: boolean;
  children: ComponentChildren;
}

/** A form that cannot be sent twice at once, and that keeps what was typed if it fails. */
export function Form({ verb, danger, error: earlier, submit, cancel, stoppable, children }: FormProps): VNode {
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: unknown }>({ error: earlier });
  const form = useRef<HTMLFormElement>(null);
  // In a dialog that scrolls, the error would be out of sight.
  useEffect(() => form.current?.querySelector(":scope > [role=alert]")?.scrollIntoView({ block: "center" }), [error]);

  function send(event: SubmitEvent): void {
    event.preventDefault();
    if (busy) return;
    setState({ busy: true });
    submit(Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Fields).then(
      () => setState({}),
      (error: unknown) => setState({ error }),
    );
  }
  return (
    <form class="form" onSubmit={send} ref={form}>
      {children}
      {error !== undefined && <Problem error={error} />}
      <footer>
        {cancel && (
          <button type="button" disabled={busy && !stoppable} onClick={cancel}>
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
