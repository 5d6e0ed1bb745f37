import type { RemoteStore, Snapshot } from "@annalist/client";
import { isDate, millis, type Output } from "@annalist/core";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Address, amend } from "./address.ts";
import type { Answer } from "./answer.tsx";
import { Field, TimeField } from "./field.tsx";
import { Slider } from "./slider.tsx";
import { counted, dayOf, numeral, timeOf } from "./wording.ts";

/** A key that is held down must not go on stepping for long after it is let go. */
const MAX_STEPS = 10;

interface Props {
  store: RemoteStore;
  name: string;
  address: Address;
  /** Absent if the log's damage keeps them from being counted. */
  periods?: Output<"activity">["periods"];
  /** Where the page is. */
  point: Answer<Snapshot>;
  head: number;
  /** Events written since the page last showed the present. */
  unseen: number;
  toNow(): void;
}

export function TimeBar({
  store,
  name,
  address: { asOf, validAt },
  periods = [],
  head,
  unseen,
  toNow,
  ...props
}: Props): VNode {
  const { value: point, stale } = props.point;
  const revision = point?.revision;
  // A step starts from where the last one landed, so quick ones wait their turn.
  const [steps, setSteps] = useState(0);
  const stepping = useRef(false);
  const back = (): void => setSteps((steps) => Math.max(steps - 1, -MAX_STEPS));
  const forward = (): void => setSteps((steps) => Math.min(steps + 1, MAX_STEPS));

  async function step(from: number): Promise<void> {
    if (steps > 0) return from < head ? amend({ asOf: String(from + 1) }) : toNow();
    if (from === 0) return;
    // Where the commit's start cannot be read, one event back is the best step there is.
    const { previous = 0 } = await store
      .space(name)
      .activity({ periods: 1, asOf: from })
      .catch(() => ({ previous: from - 1 }));
    amend({ asOf: String(Math.max(0, previous)) });
  }
  useEffect(() => {
    if (steps === 0 || stale || stepping.current) return;
    stepping.current = true;
    void step(revision ?? head).then(() => {
      stepping.current = false;
      setSteps((left) => left - Math.sign(steps));
    });
  });
  function toRevision(text: string): Address | string {
    const exists = /^\d*$/.test(text) && Number(text) <= head;
    return exists ? { asOf: text } : `The revisions go from 0 to ${numeral(head)}.`;
  }
  const said = point ? timeOf(point.at) : "Unknown";
  const title = !asOf ? "Now" : revision === 0 ? "Before the first event" : said;

  return (
    <section class={`panel time-bar ${asOf ? "past" : ""}`} aria-label="Time">
      <div class="moment">
        <p role="status">
          <strong>{title}</strong>
          <span class="muted">{revision !== undefined && `revision ${numeral(revision)} of ${numeral(head)}`}</span>
          {validAt && (
            <span class="badge warn">
              what was true {isDate(validAt) ? `on ${dayOf(validAt)}` : `at ${timeOf(validAt)}`}
            </span>
          )}
        </p>
        <button type="button" aria-label="Previous change" aria-disabled={revision === 0} onClick={back}>
          ‹
        </button>
        <button type="button" aria-label="Next change" aria-disabled={!asOf} onClick={forward}>
          ›
        </button>
        <button type="button" class={asOf || unseen ? "primary" : ""} onClick={toNow}>
          {unseen ? counted(unseen, "new event") : asOf ? "Back to now" : "Refresh"}
        </button>
      </div>
      <Slider
        {...{ periods, back, forward, toNow }}
        // The address leads the server's answer, so the thumb stays under the pointer.
        at={asOf ? millis(/^[\d-]+T/.test(asOf) ? asOf : (point?.at ?? "")) : Infinity}
        said={`${title}, revision ${revision}`}
      />
      <div class="fields">
        <Field label="Revision" type="number" min={0} max={head} value={String(revision ?? "")} read={toRevision} />
        <TimeField label="Known at (UTC)" edge="last" value={asOf && revision ? point?.at : ""} sets="asOf" />
        <Field
          label="True on"
          type="date"
          max="9999-12-31"
          value={validAt?.slice(0, 10)}
          read={(day) => ({ validAt: day })}
        />
        {validAt && (
          <button type="button" class="quiet" onClick={() => amend({ validAt: undefined })}>
            Clear date
          </button>
        )}
      </div>
    </section>
  );
}
