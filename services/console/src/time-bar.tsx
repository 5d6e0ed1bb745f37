import { iso, millis, type Output } from "@annalist/core";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Address, amend } from "./address.ts";
import type { Answer } from "./answer.tsx";
import { Field } from "./field.tsx";
import { counted, numeral, timeOf } from "./wording.ts";

/** A key that is held down must not go on stepping for long after it is let go. */
const MAX_STEPS = 10;

type Activity = Output<"activity">;

interface Props {
  address: Address;
  periods: Activity["periods"];
  /** Where the page is. */
  point: Answer<Activity>;
  head: number;
  /** Events written since the page last showed the present. */
  unseen: number;
  toNow(): void;
}

export function TimeBar({ address: { asOf, validAt }, periods, head, unseen, toNow, ...props }: Props): VNode {
  const { value: point, stale } = props.point;
  const revision = point?.snapshot.revision;
  // A step starts from where the last one landed, so quick ones wait their turn.
  const [steps, setSteps] = useState(0);
  const back = (): void => setSteps((steps) => Math.max(steps - 1, -MAX_STEPS));
  const forward = (): void => setSteps((steps) => Math.min(steps + 1, MAX_STEPS));
  useEffect(() => {
    if (steps === 0 || stale) return;
    setSteps((steps) => steps - Math.sign(steps));
    if (steps < 0) amend({ asOf: String(point?.previous ?? 0) });
    else if (revision !== undefined && revision < head) amend({ asOf: String(revision + 1) });
    else toNow();
  });
  const said = point ? timeOf(point.snapshot.at) : "Unknown";
  const title = !asOf ? "Now" : revision === 0 ? "Before the first event" : said;

  return (
    <section class={`panel time-bar ${asOf ? "past" : ""}`} aria-label="Time">
      <div class="moment">
        <p role="status">
          <strong>{title}</strong>
          <span class="muted">{revision !== undefined && `revision ${numeral(revision)} of ${numeral(head)}`}</span>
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
        at={asOf ? millis(asOf.includes("T") ? asOf : (point?.snapshot.at ?? "")) : Infinity}
        said={`${title}, revision ${revision}`}
      />
      <div class="fields">
        <Field
          label="Revision"
          type="number"
          min={0}
          max={head}
          value={String(revision ?? "")}
          onValue={(asOf) => amend({ asOf })}
        />
        <Field
          label="Known at (UTC)"
          type="datetime-local"
          step={1}
          max="9999-12-31T23:59"
          value={asOf && revision ? iso(millis(point?.snapshot.at ?? "")).slice(0, 19) : ""}
          // To the end of that second, since the page shows no finer times.
          onValue={(time) => amend({ asOf: time && iso(millis(`${time}Z`) + 999) })}
        />
        <Field
          label="True on"
          type="date"
          max="9999-12-31"
          value={validAt?.slice(0, 10) ?? ""}
          onValue={(validAt) => amend({ validAt })}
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

interface SliderProps extends Pick<Props, "periods" | "toNow"> {
  at: number;
  said: string;
  back(): void;
  forward(): void;
}

/** A drag moves by time, and the arrow keys by commit, so that a burst of events can still be stepped through. */
function Slider({ periods, at, said, back, forward, toNow }: SliderProps): VNode | null {
  const first = periods[0];
  const last = periods.at(-1);
  if (!first || !last) return null;
  const start = millis(first.from);
  const end = millis(last.to);
  const most = Math.max(...periods.map(({ events }) => events));
  const steps: Record<string, () => void> = { ArrowLeft: back, ArrowDown: back, ArrowRight: forward, ArrowUp: forward };

  return (
    <div class="slider">
      <div class="density" aria-hidden="true">
        {periods.map(({ from, events }) => (
          // By the square root, or one import would flatten everything else.
          <i
            key={from}
            class={millis(from) <= at ? "known" : ""}
            style={{ height: `${events && 8 + 92 * Math.sqrt(events / most)}%` }}
          />
        ))}
      </div>
      <input
        type="range"
        aria-label="As of"
        aria-valuetext={said}
        min={start}
        max={end}
        value={at < end ? Math.max(at, start) : end}
        onInput={({ currentTarget: { valueAsNumber: time } }) => (time < end ? amend({ asOf: iso(time) }) : toNow())}
        onKeyDown={(event) => {
          const step = event.altKey || event.metaKey ? undefined : steps[event.key];
          if (step) event.preventDefault();
          step?.();
        }}
      />
      <p class="split muted small">
        <span>{timeOf(first.from)}</span>
        <span>{timeOf(last.to)}</span>
      </p>
    </div>
  );
}
