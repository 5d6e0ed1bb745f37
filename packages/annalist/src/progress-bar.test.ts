import { expect, onTestFinished, test, vi } from "vitest";
import { progressBar } from "./progress-bar.ts";

function written(isTTY, msPerStep) {
  vi.useFakeTimers();
  onTestFinished(vi.useRealTimers);
  const writes = [];
  const report = progressBar({ isTTY, columns: 80, write: (text) => writes.push(text) });
  for (const done of [1, 2, 3, 4]) {
    report({ task: "Working", done, total: 4 });
    vi.advanceTimersByTime(msPerStep);
  }
  return writes;
}

test("a terminal gets a bar that is wiped at the end", () => {
  expect(written(true, 1000)).toEqual([
    expect.stringMatching(/█{12}░{12} 50% Working/),
    expect.stringContaining("75%"),
    "\r\x1b[K",
  ]);
});

test("a log gets one line, and quick work shows nothing", () => {
  expect([written(false, 1000), written(true, 1)]).toEqual([["Working...\n"], []]);
});
