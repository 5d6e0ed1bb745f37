import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Form, type FormProps } from "../form.tsx";

interface Props extends Omit<FormProps, "cancel"> {
  title: string;
  /** What the button that opens it says. */
  opener: string;
  /** Why it cannot be used, if it cannot. */
  barred?: string;
  onClose?(): void;
}

/** A button that opens a form in a modal dialog. The form is made afresh each time. */
export function Dialog({ title, opener, barred, submit, onClose, ...form }: Props): VNode {
  const [open, setOpen] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => (barred ? setOpen(false) : dialog.current?.showModal()), [open, barred]);

  function closed(): void {
    setOpen(false);
    onClose?.();
  }
  return (
    <>
      <button
        type="button"
        class={form.danger ? "wary" : ""}
        disabled={Boolean(barred)}
        title={barred}
        onClick={() => setOpen(true)}
      >
        {opener}…
      </button>
      {open && !barred && (
        <dialog ref={dialog} class="panel" aria-labelledby={heading} onClose={closed}>
          <h2 id={heading}>{title}</h2>
          <Form {...form} cancel={close} submit={(fields) => submit(fields).then(close)} />
        </dialog>
      )}
    </>
  );
}
