import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Warnings } from "../../kernel/async/warnings.ts";
import { WorkQueue } from "../../kernel/work/queue.ts";
import { LastReturned } from "./last-returned.ts";

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

test("the times of reads are saved together, a second after the first of them", async () => {
  const saved = {};
  const setAll = async (_, times) => Object.assign(saved, Object.fromEntries(times));
  const bookmarks = { get: async (_, name) => saved[name], setAll };
  const ports = { bookmarks, clock: Date.now, warnings: new Warnings(() => {}) };
  const returned = new LastReturned({ ...ports, work: new WorkQueue(ports, new AbortController().signal) });

  returned.note("ana", ["a"]);
  await vi.advanceTimersByTimeAsync(900);
  returned.note("ana", ["a", "b"]);
  expect(saved).toEqual({});
  await vi.advanceTimersByTimeAsync(100);
  expect(saved).toEqual({ "returned since": 0, "returned a": 0, "returned b": 900 });

  returned.note("ana", ["c"]);
  await vi.advanceTimersByTimeAsync(1_000);
  expect(saved["returned c"]).toBe(1_000);
});
