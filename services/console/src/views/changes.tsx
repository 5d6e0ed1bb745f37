import type { Memory } from "@annalist/client";
import { canonical, DAY, iso, millis } from "@annalist/core";
import type { VNode } from "preact";
import { amend } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import { Field } from "../field.tsx";
import type { Here } from "../here.ts";
import { excerptOf, MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { usePages } from "../pager.tsx";
import { numeral, timeOf } from "../wording.ts";

const LIMIT = 200;
const LEAD = 80;
/** Every change raises these. */
const BOOKKEEPING = ["version", "revision", "recordedAt"];

export function Changes({ space, address, previous, when: { asOf: to, validAt } }: Here): VNode {
  const from = address.from || previous;
  const { start: cursor, pager } = usePages<string>(["diff", space.name, from, to, validAt]);
  const starts = {
    "One change": undefined,
    "A day": iso(millis(to.at) - DAY),
    "A week": iso(millis(to.at) - 7 * DAY),
    Everything: "0",
  };
  return (
    <section aria-label="Changes">
      <div class="toolbar fields">
        <Field
          label="From a revision or date, to the slider"
          type="text"
          placeholder={`${previous}, or ${to.at.slice(0, 10)}`}
          value={address.from ?? ""}
          onValue={(from) => amend({ from })}
        />
        {Object.entries(starts).map(([title, from]) => (
          <button key={title} type="button" aria-pressed={from === address.from} onClick={() => amend({ from })}>
            {title}
          </button>
        ))}
      </div>
      <Await
        answer={useAnswer(() => space.diff({ from, to, validAt, limit: LIMIT, cursor }), [from, to, validAt, cursor])}
      >
        {({ added, removed, changed, cursor: next, from, to }) => (
          <>
            <p class="muted">
              From {from.revision ? `revision ${numeral(from.revision)} (${timeOf(from.at)})` : "the beginning"} to
              revision {numeral(to.revision)}
            </p>
            {(next ?? cursor) && (
              <Notice tone="warn" title={`The differences are shown ${LIMIT} at a time, the newest first`} />
            )}
            {added.length + removed.length + changed.length === 0 && (
              <Notice title="No difference">
                <p>Both points show the same memories. What was erased shows at neither.</p>
              </Notice>
            )}
            <Group title="Changed" tone="warn" rows={changed} />
            <Group title="Removed" tone="bad" rows={removed.map((after) => ({ after }))} />
            <Group title="Added" tone="good" rows={added.map((after) => ({ after }))} />
            {pager(next)}
          </>
        )}
      </Await>
    </section>
  );
}

type Edit = { before?: Memory; after: Memory };

function Group({ title, tone, rows }: { title: string; tone: string; rows: Edit[] }): VNode | null {
  if (rows.length === 0) return null;
  return (
    <>
      <h2>
        {title} <span class={`badge ${tone}`}>{rows.length}</span>
      </h2>
      <ul class={`panel rows edged ${tone}`}>
        {rows.toReversed().map(({ before, after }) => (
          <MemoryRow key={after.id} memory={after}>
            {before && <Edits {...{ before, after }} />}
          </MemoryRow>
        ))}
      </ul>
    </>
  );
}

/** The fields in which two versions differ. */
export function Edits({ before, after }: { before: Memory; after: Memory }): VNode {
  const shown = (value: unknown): string =>
    value === undefined ? "none" : typeof value === "string" ? value : canonical(value);
  const edits = (Object.keys({ ...before, ...after }) as (keyof Memory)[])
    .map((field) => ({ field, was: shown(before[field]), is: shown(after[field]) }))
    .filter(({ field, was, is }) => was !== is && !BOOKKEEPING.includes(field));
  return (
    <dl class="facts small">
      {edits.map(({ field, was, is }) => (
        <div key={field}>
          <dt>{field}</dt>
          <dd>
            <del class="stored">{departure(was, is)}</del> <ins class="stored">{departure(is, was)}</ins>
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** An excerpt that starts a little before a text first differs from another. */
function departure(text: string, other: string): string {
  let same = 0;
  while (same < text.length && text[same] === other[same]) same++;
  return excerptOf(same > LEAD ? `…${text.slice(same - LEAD).toWellFormed()}` : text);
}
