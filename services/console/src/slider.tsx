import { iso, millis, type Output } from "@annalist/core";
import type { VNode } from "preact";
import { amend } from "./address.ts";
import { timeOf } from "./wording.ts";

interface Props {
  periods: Output<"activity">["periods"];
  at: number;
  said: string;
  back(): void;
  forward(): void;
  toNow(): void;
}

/** A drag moves by time, and the arrow keys by commit, so that a burst of events can still be stepped through. */
export function Slider({ periods, at, said, back, forward, toNow }: Props): VNode | null {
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
        <span>Now</span>
      </p>
    </div>
  );
}
