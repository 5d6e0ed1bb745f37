import type { Progress } from "../ports/index.ts";

/** Yields each item, and reports it as done when the next is asked for. Many quick items add up to long work. */
export function* counted<T>(items: T[], task: string, report: (progress: Progress) => void): Generator<T> {
  for (const [index, item] of items.entries()) {
    yield item;
    report({ task, done: index + 1, total: items.length });
  }
}
