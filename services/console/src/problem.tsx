import { AnnalistError, type Damaged, type ErrorCode, messageOf } from "@annalist/core";
import type { ComponentChildren, VNode } from "preact";
import { hrefOf } from "./address.ts";
import { Notice } from "./notice.tsx";

const MEANINGS: Record<ErrorCode, string> = {
  invalid: "Something that was typed, or that is in the link, cannot be used",
  not_found: "This is not here, or it has been erased",
  conflict: "This clashes with what the store holds now",
  too_large: "This is too large",
  refused: "The store refuses to keep this",
  unauthorized: "The token is unknown, expired or revoked",
  forbidden: "Your token does not allow this",
  unavailable: "The server could not be reached, or could not finish",
  corrupt: "The store is damaged",
};

export function hasCode(error: unknown, code: ErrorCode): boolean {
  return error instanceof AnnalistError && error.code === code;
}

/** An error in plain words, above the server's own. Any other error is the console's, and is plain already. */
export function Problem({ error, children }: { error: unknown; children?: ComponentChildren }): VNode {
  const meaning = error instanceof AnnalistError && MEANINGS[error.code];
  return (
    <Notice tone="bad" title={meaning || messageOf(error)}>
      {meaning && <p class="stored small">{messageOf(error)}</p>}
      {children}
    </Notice>
  );
}

/** The spaces that an answer had to leave out. */
export function DamagedSpaces({ damaged = [] }: { damaged?: Damaged }): VNode {
  return (
    <>
      {damaged.map(({ space, message }) => (
        <Notice key={space} tone="bad" title="A space is damaged">
          <a class="stored" href={hrefOf({ space, view: "log" })}>
            {message}
          </a>
        </Notice>
      ))}
    </>
  );
}
