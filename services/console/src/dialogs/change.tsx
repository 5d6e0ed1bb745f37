import type { Memory } from "@annalist/client";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Await, useAnswer } from "../answer.tsx";
import type { Fields } from "../form.tsx";
import type { Here } from "../here.ts";
import type { Inspected } from "../inspected.ts";
import { excerptOf } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { announce } from "../outcome.tsx";
import { hasCode } from "../problem.tsx";
import { Edits } from "../views/edits.tsx";
import { Dialog } from "./dialog.tsx";
import { usePlan } from "./plan.ts";
import { agreedOf, Preview, type Reach } from "./reach.tsx";

interface Conditions {
  expectedVersion?: number;
  expectedRevision?: number;
}

export interface ChangeProps extends Pick<Here, "space" | "toNow"> {
  memory: Memory;
  /** What it does, as in "Forget". */
  action: string;
  verb?: string;
  danger?: boolean;
  /** For a change that can reach other memories. */
  dryRun?(conditions: Conditions): Promise<Reach & { revision: number }>;
  /** Makes the change, and says what it came to. */
  write(memory: Memory, options: Conditions & { reason?: string }, fields: Fields): Promise<string>;
  children(memory: Memory): ComponentChildren;
}

/** Changes the version that it was opened on. It moves to a newer one only when the user has seen that and says so. */
export function ChangeDialog(props: ChangeProps): VNode {
  const { space, toNow, memory: opened, action, verb = action, danger, dryRun, write, children } = props;
  const [{ memory, newer }, setVersions] = useState<{ memory: Memory; newer?: Memory }>({ memory: opened });
  const latestOf = async (): Promise<Inspected> => (await space.inspect(opened.id)).memories[0] as Inspected;
  const { value: present } = useAnswer(latestOf, []);
  const planned = async (conditions: Conditions): Promise<Reach & { revision?: number }> =>
    (await dryRun?.(conditions)) ?? {};
  const plan = usePlan(() => planned({}), agreedOf, [memory.version]);

  async function submit(fields: Fields): Promise<void> {
    const expectedVersion = memory.version;
    try {
      const { revision: expectedRevision } = dryRun ? await plan.confirm(() => planned({ expectedVersion })) : {};
      const reason = fields.reason?.trim() || undefined;
      announce({ title: await write(memory, { expectedVersion, expectedRevision, reason }, fields) });
    } catch (error) {
      if (!hasCode(error, "conflict") && !hasCode(error, "not_found")) throw error;
      const { memory: latest, state } = await latestOf();
      if (latest?.version === memory.version) throw error;
      setVersions({ memory, newer: latest });
      const fate = latest ? "has a newer version" : state === "erased" ? "has been erased" : "can no longer be read";
      throw new Error(`Nothing was done this time, because the memory ${fate}.`);
    }
    toNow();
  }
  return (
    <Dialog title={`${action} this memory of ${space.name}`} {...{ verb, danger, submit }}>
      {present && !present.memory ? (
        <Notice title="This memory has been erased" />
      ) : (
        <>
          <blockquote class="stored excerpt">{excerptOf(memory.text)}</blockquote>
          {dryRun && <Await answer={plan}>{(reach) => <Preview {...reach} />}</Await>}
          {children(memory)}
          <ReasonField />
          {newer && <Newer {...{ memory, newer }} goOn={() => setVersions({ memory: newer })} />}
        </>
      )}
    </Dialog>
  );
}

function Newer({ memory, newer, goOn }: { memory: Memory; newer: Memory; goOn(): void }): VNode {
  return (
    <div class="notice warn">
      <strong>It is now at version {newer.version}</strong>
      <blockquote class="stored excerpt">{excerptOf(newer.text)}</blockquote>
      <Edits before={memory} after={newer} />
      <button
        type="button"
        onClick={({ currentTarget: { form } }) => {
          goOn();
          // This button is about to go, and the keyboard must stay in the dialog.
          form?.querySelector<HTMLElement>("[name=reason]")?.focus();
        }}
      >
        Go on with this version
      </button>
    </div>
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
