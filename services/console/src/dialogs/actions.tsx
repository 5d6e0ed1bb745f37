import type { Memory, PatchInput } from "@annalist/client";
import { AnnalistError, hasRole, messageOf, type Role } from "@annalist/core";
import type { VNode } from "preact";
import type { Fields } from "../form.tsx";
import type { Here } from "../here.ts";
import { excerptOf } from "../memory-row.tsx";
import { Dialog } from "./dialog.tsx";

const PARTS = ["subject", "predicate", "object"] as const;

/** Each change names the version on the screen, so it is refused if the memory has changed since. */
export function Actions({ space, grant, address, toNow, memory }: Here & { memory: Memory }): VNode {
  const { id, text, value, relation, version, status } = memory;
  const barred = (role: Role): string | undefined => {
    if (!hasRole(grant, role)) return `This needs a token with the ${role} role.`;
    return address.asOf ? "The past is fixed. Go back to now to change this memory." : undefined;
  };
  const write =
    (change: (options: { expectedVersion: number; reason?: string }, fields: Fields) => Promise<unknown>) =>
    async (fields: Fields): Promise<void> => {
      await change({ expectedVersion: version, reason: fields.reason?.trim() || undefined }, fields);
      toNow();
    };
  const reason = (
    <label>
      Reason, for the history
      <input name="reason" autocomplete="off" />
    </label>
  );

  return (
    <div class="actions">
      {status === "forgotten" ? (
        <Dialog
          opener="Reinstate"
          title="Reinstate this memory"
          verb="Reinstate"
          barred={barred("write")}
          submit={write((options) => space.reinstate(id, options))}
        >
          <p>The agent will be able to recall it again, unless it has been superseded.</p>
          {reason}
        </Dialog>
      ) : (
        <>
          <Dialog
            opener="Correct"
            title="Correct this memory"
            verb="Save correction"
            barred={barred("write")}
            submit={write((options, fields) => space.revise(id, patchOf(memory, fields), options))}
          >
            <p>For a memory that was wrong. Earlier points in time still show what was believed.</p>
            <label>
              Text
              <textarea name="text" rows={4} defaultValue={text} required />
            </label>
            {value !== undefined && (
              <label>
                Value, as JSON
                <textarea name="value" rows={4} defaultValue={JSON.stringify(value, null, 2)} required />
              </label>
            )}
            {relation &&
              PARTS.map((part) => (
                <label key={part}>
                  The relation's {part}
                  <input name={part} defaultValue={relation[part]} required />
                </label>
              ))}
            {reason}
          </Dialog>
          <Dialog
            opener="Forget"
            title="Forget this memory"
            verb="Forget"
            barred={barred("write")}
            submit={write((options) => space.forget(id, options))}
          >
            <p>The agent will stop recalling it. It stays in the history, and can be reinstated.</p>
            {reason}
          </Dialog>
        </>
      )}
      <Dialog
        opener="Erase"
        title="Erase this memory for good"
        verb="Erase for good"
        danger
        barred={barred("admin")}
        submit={write((options) => space.erase(id, options))}
      >
        <blockquote class="stored excerpt">{excerptOf(text)}</blockquote>
        <p>
          Every version of it is destroyed, in the past too, with all that was derived from it. Exports already made are
          beyond reach.
        </p>
        {reason}
        <label class="choice">
          <input type="checkbox" required /> I understand that this cannot be undone
        </label>
      </Dialog>
      <span class="muted small">{barred("write")}</span>
    </div>
  );
}

/** Text that was left alone is not sent, so that one made from the value or the relation follows them. */
function patchOf(memory: Memory, fields: Fields): PatchInput {
  const { text = "", value, subject = "", predicate = "", object = "" } = fields;
  // A text area turns every kind of line end into one.
  const edited = text.replace(/\r\n?/g, "\n") !== memory.text.replace(/\r\n?/g, "\n");
  const patch = {
    text: edited ? text : undefined,
    value: value && parsed(value),
    relation: memory.relation && { subject, predicate, object },
  };
  if (Object.values(patch).every((field) => field === undefined))
    throw new AnnalistError("invalid", "Nothing was changed.");
  return patch;
}

function parsed(json: string): PatchInput["value"] {
  try {
    return JSON.parse(json);
  } catch (cause) {
    throw new AnnalistError("invalid", `The value must be JSON: ${messageOf(cause)}`, { cause });
  }
}
