import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";

export const PAGE = 50;

interface Pages<T> {
  /** Where this page starts. Absent for the first. */
  start?: T;
  /** The buttons, given where the next page starts. */
  pager(next: T | undefined): VNode | false;
}

/**
 * One page at a time, so that the document stays small. It goes back to the first when the inputs change. The pages
 * that were turned belong to the browser's entry, so Back returns to the same one, and a link leads to the first.
 */
export function usePages<T>(inputs: unknown[], [back, onward] = ["Newer", "Older"]): Pages<T> {
  const listing = JSON.stringify(inputs);
  const [, redraw] = useState<T[]>();
  const starts: T[] = history.state?.[listing] ?? [];
  const turn = (event: Event, starts: T[]): void => {
    history.replaceState({ ...history.state, [listing]: starts }, "");
    redraw(starts);
    (event.target as Element).closest("section")?.scrollIntoView();
  };
  return {
    start: starts.at(-1),
    pager: (next) =>
      (starts.length > 0 || next !== undefined) && (
        <div class="pager">
          <button type="button" disabled={starts.length === 0} onClick={(event) => turn(event, starts.slice(0, -1))}>
            {back}
          </button>
          <span class="muted small">Page {starts.length + 1}</span>
          <button
            type="button"
            disabled={next === undefined || next === starts.at(-1)}
            onClick={(event) => turn(event, [...starts, next as T])}
          >
            {onward}
          </button>
        </div>
      ),
  };
}

/** The same, for a list that is already here. */
export function Paged<T>({ items, children }: { items: T[]; children(page: T[]): VNode }): VNode {
  const { start = 0, pager } = usePages<number>([useId(), items.length]);
  return (
    <>
      {children(items.slice(start, start + PAGE))}
      {pager(start + PAGE < items.length ? start + PAGE : undefined)}
    </>
  );
}
