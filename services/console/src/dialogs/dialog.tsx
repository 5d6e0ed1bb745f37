import { isUnavailable } from "@annalist/core";
import type { VNode } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Fields, Form, type FormProps } from "../form.tsx";
import { shared } from "../shared.ts";

// A dialog lives outside the page, with the props that it was opened with. So nothing that then happens to the page,
// such as a new version or a lost connection, can change or close it. Leaving the page does close it.

const shown = shared<VNode | undefined>(undefined);

export function DialogHost(): VNode {
  useEffect(() => () => shown.set(undefined), []);
  return <>{shown.use()}</>;
}

interface OpenerProps {
  label: string;
  /** Why it cannot be used, if it cannot. */
  barred?: string;
  danger?: boolean;
  /** The dialog. */
  children: VNode;
}

export function Opener({ label, barred, danger, children }: OpenerProps): VNode {
  return (
    <button
      type="button"
      class={danger ? "wary" : ""}
      disabled={Boolean(barred)}
      title={barred}
      onClick={() => shown.set(children)}
    >
      {label}…
    </button>
  );
}

interface DialogProps extends Omit<FormProps, "cancel" | "submit"> {
  title: string;
  submit(fields: Fields, isOpen: () => boolean): Promise<void>;
}

/** A form in a modal dialog, which closes once the form's work is done. */
export function Dialog({ title, submit, ...form }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const mustStay = useRef(false);
  const heading = useId();
  const open = (): void => dialog.current?.showModal();
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => {
    open();
    addEventListener("hashchange", close);
    return () => removeEventListener("hashchange", close);
  }, []);

  const [draft, setDraft] = useState<"typed" | "kept">();
  function keepDraft(event: KeyboardEvent): void {
    if (event.key !== "Escape" || !draft) return;
    event.preventDefault();
    setDraft("kept");
  }

  async function work(fields: Fields): Promise<void> {
    mustStay.current = !form.stoppable;
    try {
      await submit(fields, () => dialog.current?.open === true);
    } catch (cause) {
      if (form.stoppable || !isUnavailable(cause)) throw cause;
      throw new Error("The server did not confirm this, so it may or may not have been done. Try again.", { cause });
    } finally {
      mustStay.current = false;
    }
    close();
  }
  return (
    // A page cannot always refuse the Escape key, so the dialog opens again if its work goes on.
    <dialog
      ref={dialog}
      class="panel"
      aria-labelledby={heading}
      onClose={() => (mustStay.current ? open() : shown.set(undefined))}
      onKeyDown={keepDraft}
      onInput={({ target }) => (target as Element).matches("textarea, input:not([type])") && setDraft("typed")}
    >
      <h2 id={heading}>{title}</h2>
      {draft === "kept" && (
        <p role="status" class="muted small">
          Press Cancel to discard what you typed.
        </p>
      )}
      <Form {...form} cancel={close} submit={work} />
    </dialog>
  );
}
