import type { Memory, PatchInput } from "@annalist/client";
import { canonical, hasRole, inRuns, isFact, limits, messageOf, type Role } from "@annalist/core";
import type { VNode } from "preact";
import type { Fields } from "../form.tsx";
import type { Here } from "../here.ts";
import { excerptOf } from "../memory-row.tsx";
import { counted, countedMemories } from "../wording.ts";
import type { Marks } from "../words.tsx";
import { ChangeDialog, type ChangeProps } from "./change.tsx";
import { Opener } from "./dialog.tsx";

const PARTS = ["subject", "predicate", "object"] as const;
const UNCHANGED = "Nothing was changed, so there is nothing to save.";

type Action = Omit<ChangeProps, "space" | "toNow" | "memory">;

export function Actions(props: Here & { memory: Memory; marks: Marks }): VNode {
  const { space, grant, address, toNow, memory, marks } = props;
  const isForgotten = memory.status === "forgotten";
  const barred = (role: Role): string | undefined => {
    if (!hasRole(grant, role)) return `This needs a token with the ${role} role.`;
    return address.asOf ? "The past is fixed. Go back to now to change this memory." : undefined;
  };
  const offered = [
    ...(isForgotten ? [] : [correct, ...(isFact(memory) ? [reject] : []), forget]),
    ...((isForgotten && !marks.rejected) || marks.forgottenPassages ? [reinstate] : []),
    erase,
  ].map((actionOn) => actionOn(space, memory.id));
  return (
    <div class="actions">
      {offered.map((it) => (
        <Opener key={it.action} label={it.action} danger={it.danger} barred={barred(it.danger ? "admin" : "write")}>
          <ChangeDialog {...{ space, toNow, memory }} {...it} />
        </Opener>
      ))}
      <span class="muted small">{barred("write")}</span>
    </div>
  );
}

function correct(space: Here["space"], id: string): Action {
  return {
    action: "Correct",
    verb: "Save correction",
    async write(held, options, fields) {
      const { outcome } = await space.revise(id, patchOf(held, fields), options);
      if (outcome === "unchanged") throw new Error(UNCHANGED);
      return "Corrected";
    },
    children: (held) => <CorrectionFields {...held} />,
  };
}

function reject(space: Here["space"], id: string): Action {
  return {
    action: "Reject",
    async write(_, options) {
      const { restored = [] } = await space.reject(id, options);
      return `Rejected${restored.length > 0 ? `, which brought back ${countedMemories(restored.length)}` : ""}`;
    },
    children: () => (
      <p>
        For a fact that was never true. What it replaced holds again, and the turns that it came from keep their words.
      </p>
    ),
  };
}

function forget(space: Here["space"], id: string): Action {
  return {
    action: "Forget",
    async dryRun(conditions) {
      const { preview, revision } = await space.forget(id, { ...conditions, dryRun: true });
      return { ...preview, revision };
    },
    async write(_, options) {
      const { forgotten = [], shortened = [] } = await space.forget(id, options);
      return `Forgot ${countedMemories(forgotten.length + 1)}${andPassagesOf(shortened)}`;
    },
    children: () => <p>The agent will stop recalling all of this. It stays in the history, and can be reinstated.</p>,
  };
}

function reinstate(space: Here["space"], id: string): Action {
  return {
    action: "Reinstate",
    async write(_, options) {
      const { reinstated = [] } = await space.reinstate(id, options);
      return `Reinstated ${countedMemories(reinstated.length + 1)}`;
    },
    children: () => <p>It comes back with all that was forgotten with it, unless it is superseded or has expired.</p>,
  };
}

function erase(space: Here["space"], id: string): Action {
  return {
    action: "Erase",
    verb: "Erase for good",
    danger: true,
    async dryRun(conditions) {
      const { preview, revision, forgotten: ids = [] } = await space.erase(id, { ...conditions, dryRun: true });
      const pages = await Promise.all([...inRuns(ids, limits.batch)].map((some) => space.inspect(some)));
      const forgotten = pages.flatMap(({ memories }) => memories.map(({ memory }) => excerptOf(memory?.text ?? "")));
      return { ...preview, forgotten, revision };
    },
    async write(_, options) {
      const { erased, shortened = [] } = await space.erase(id, options);
      // A turn that loses a passage is erased too, and a copy of the rest takes its place.
      return `Erased ${countedMemories(erased)}${shortened.length > 0 ? `, and kept the rest of ${counted(shortened.length, "turn")}` : ""}`;
    },
    children: ({ version }) => (
      <>
        <p>Every version is destroyed, in the past too. Earlier exports stay.</p>
        <label key={version} class="choice">
          <input type="checkbox" name="understood" required /> I understand that this cannot be undone
        </label>
      </>
    ),
  };
}

function andPassagesOf(turns: string[]): string {
  return turns.length > 0 ? `, and passages of ${counted(turns.length, "turn")}` : "";
}

function CorrectionFields({ text, value, relation }: Memory): VNode {
  return (
    <>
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
    </>
  );
}

/** Text that was left alone is not sent, so that one made from the value or the relation follows them. */
function patchOf(memory: Memory, fields: Fields): PatchInput {
  const { text = "", value, subject = "", predicate = "", object = "" } = fields;
  // A text area turns every kind of line end into one.
  const edited = text.replace(/\r\n?/g, "\n") !== memory.text.replace(/\r\n?/g, "\n");
  const unlessSame = <T,>(given: T, held: unknown): T | undefined =>
    given !== undefined && canonical(given) !== canonical(held) ? given : undefined;
  const patch = {
    text: edited ? text : undefined,
    value: unlessSame(value && parsed(value), memory.value),
    relation: unlessSame(memory.relation && { subject, predicate, object }, memory.relation),
  };
  if (Object.values(patch).every((field) => field === undefined)) throw new Error(UNCHANGED);
  return patch;
}

function parsed(json: string): PatchInput["value"] {
  try {
    return JSON.parse(json);
  } catch (cause) {
    throw new Error(`The value must be JSON: ${messageOf(cause)}`, { cause });
  }
}
