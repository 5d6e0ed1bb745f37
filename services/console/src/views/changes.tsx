import type { Memory } from "@annalist/client";
import { DAY, iso, millis, type Output } from "@annalist/core";
import type { VNode } from "preact";
import { type Address, amend } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import { Field } from "../field.tsx";
import type { Here } from "../here.ts";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { usePages } from "../pager.tsx";
import { periodOf, TIME_HELP } from "../typed-time.ts";
import { numeral, timeOf } from "../wording.ts";
import { Edits } from "./edits.tsx";

const LIMIT = 200;
/** An address holds a span by its name, so that it moves with the slider. */
const STARTS = { "One change": undefined, "A day": "day", "A week": "week", Everything: "0" };
const SPANS = new Map(Object.entries({ day: DAY, week: 7 * DAY }));

export function Changes({ space, address: { from }, when: { asOf: to, validAt } }: Here): VNode {
  const { start: cursor, pager } = usePages<string>(["diff", space.name, from, to, validAt]);
  const span = SPANS.get(from ?? "");

  async function compare(): Promise<Output<"diff">> {
    const start = span
      ? iso(millis(to.at) - span)
      : (from ?? (await space.activity({ periods: 1, asOf: to })).previous);
    return space.diff({ from: start ?? 0, to, validAt, status: "all", limit: LIMIT, cursor });
  }
  function take(text: string): Address | string {
    if (/^\d*$/.test(text)) return { from: text };
    const period = periodOf(text);
    return period ? { from: iso(period.start) } : `${TIME_HELP} A number is a revision.`;
  }
  return (
    <section aria-label="Changes">
      <div class="toolbar fields">
        <Field
          label="From a revision or date, to the slider"
          placeholder="A number, or yyyy-mm-dd"
          value={span ? "" : from?.includes("-") ? timeOf(from) : from}
          read={take}
        />
        {Object.entries(STARTS).map(([title, start]) => (
          <button key={title} type="button" aria-pressed={start === from} onClick={() => amend({ from: start })}>
            {title}
          </button>
        ))}
      </div>
      <Await answer={useAnswer(compare, [from, to, validAt, cursor])}>
        {(diff) =>
          diff.from.revision > diff.to.revision || millis(diff.from.at) > millis(diff.to.at) ? (
            <Notice tone="warn" title="The start is later than the slider">
              <p>Choose an earlier start, or move the slider past {timeOf(diff.from.at)}.</p>
            </Notice>
          ) : (
            <>
              {(diff.cursor ?? cursor) && (
                <Notice tone="warn" title={`The differences are shown ${LIMIT} at a time, the newest first`} />
              )}
              <Difference {...diff} />
              {pager(diff.cursor)}
            </>
          )
        }
      </Await>
    </section>
  );
}

function Difference({ added, removed, changed, corrected = [], hidden = [], states, from, to }: Output<"diff">): VNode {
  const corrections = new Map(corrected.map((it) => [it.after.id, it]));
  return (
    <>
      <p class="muted">
        From {from.revision ? `revision ${numeral(from.revision)} (${timeOf(from.at)})` : "the beginning"} to revision{" "}
        {numeral(to.revision)}
      </p>
      {[added, removed, changed, hidden].every(({ length }) => length === 0) && (
        <Notice title="No difference">
          <p>No memory changed between the two points. What was erased shows at neither.</p>
        </Notice>
      )}
      <Group title="Changed" tone="warn" rows={changed} />
      <Group
        title="Removed"
        tone="bad"
        rows={removed.map((after) => corrections.get(after.id) ?? { after })}
        states={states}
      />
      <Group title="Added" tone="good" rows={added.map((after) => ({ after }))} />
      <Group title="Written or changed, but current at neither point" tone="key" rows={hidden} states={states} />
    </>
  );
}

interface GroupProps {
  title: string;
  tone: string;
  rows: { before?: Memory; after: Memory }[];
  /** For memories that the later point does not show. */
  states?: Output<"diff">["states"];
}

function Group({ title, tone, rows, states }: GroupProps): VNode | null {
  if (rows.length === 0) return null;
  return (
    <>
      <h2>
        {title} <span class={`badge ${tone}`}>{rows.length}</span>
      </h2>
      <ul class={`panel rows edged ${tone}`}>
        {rows.toReversed().map(({ before, after }) => (
          <MemoryRow key={after.id} memory={after} state={states?.[after.id] ?? "current"}>
            {before && <Edits {...{ before, after }} />}
          </MemoryRow>
        ))}
      </ul>
    </>
  );
}
