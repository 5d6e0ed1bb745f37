import type { Memory } from "@annalist/client";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Fields } from "../form.tsx";
import type { Here } from "../here.ts";
import { excerptOf } from "../memory-row.tsx";
import { hasCode } from "../problem.tsx";
import { Edits } from "../views/edits.tsx";
import { Dialog } from "./dialog.tsx";

export interface ChangeProps extends Pick<Here, "space" | "toNow"> {
  memory: Memory;
  title: string;
  verb: string;
  danger?: boolean;
  write(memory: Memory, options: { expectedVersion: number; reason?: string }, fields: Fields): Promise<unknown>;
  children(memory: Memory): ComponentChildren;
}

/** Changes the version that it was opened on. It moves to a newer one only when the user has seen that and says so. */
export function ChangeDialog({ space, toNow, memory: opened, write, children, ...dialog }: ChangeProps): VNode {
  const [{ memory, newer }, setVersions] = useState<{ memory: Memory; newer?: Memory }>({ memory: opened });

  async function submit(fields: Fields): Promise<void> {
    try {
      await write(memory, { expectedVersion: memory.version, reason: fields.reason?.trim() || undefined }, fields);
    } catch (error) {
      if (!hasCode(error, "conflict") && !hasCode(error, "not_found")) throw error;
      const { memory: latest, state } = (await space.inspect(memory.id)).memories[0] ?? {};
      if (latest?.version === memory.version) throw error;
      setVersions({ memory, newer: latest });
      const fate = latest ? "has a newer version" : state === "erased" ? "has been erased" : "can no longer be read";
      throw new Error(`Nothing was done this time, because the memory ${fate}.`);
    }
    toNow();
  }
  return (
    <Dialog {...dialog} submit={submit}>
      {/* The page behind it may have moved on to another memory. */}
      <blockquote class="stored excerpt">{excerptOf(memory.text)}</blockquote>
      {children(memory)}
      <ReasonField />
      {newer && (
        <div class="notice warn">
          <strong>It is now at version {newer.version}</strong>
          <blockquote class="stored excerpt">{excerptOf(newer.text)}</blockquote>
          <Edits before={memory} after={newer} />
          <button
            type="button"
            onClick={({ currentTarget: { form } }) => {
              setVersions({ memory: newer });
              // This button is about to go, and the keyboard must stay in the dialog.
              form?.querySelector<HTMLElement>("[name=reason]")?.focus();
            }}
          >
            Go on with this version
          </button>
        </div>
      )}
    </Dialog>
  );
}

export function ReasonField(): VNode {
  return (
    <label>
      Reason, for the history
      <input name="reason" autocomplete="off" />
    </label>
  );
}
