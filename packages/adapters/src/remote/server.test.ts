import { AnnalistError } from "@annalist/core";
import { expect, onTestFinished, test, vi } from "vitest";
import { retrying, TIMEOUT_MS } from "./server.ts";

/** The times at which a request was sent, if each try fails with this error after so long. */
async function triesOf(error: Error, takesMs = 0): Promise<number[]> {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const times: number[] = [];
  const start = performance.now();
  const outcome = retrying(async () => {
    times.push(performance.now() - start);
    vi.advanceTimersByTime(takesMs);
    throw error;
  }).catch((thrown) => thrown);
  await vi.runAllTimersAsync();
  expect(await outcome).toBe(error);
  return times;
}

test("a server that is unavailable is tried for 3 to 6 seconds", async () => {
  const last = (await triesOf(new AnnalistError("unavailable", "down"))).at(-1);
  expect(last).toBeGreaterThan(3_000);
  expect(last).toBeLessThan(6_301);
});

test("a server that hangs is tried twice", async () => {
  expect(await triesOf(new AnnalistError("unavailable", "timed out"), TIMEOUT_MS)).toHaveLength(2);
});

test.each([new AnnalistError("forbidden", "no"), new Error("a bug")])("%s is not tried again", async (error) => {
  expect(await triesOf(error)).toHaveLength(1);
});
