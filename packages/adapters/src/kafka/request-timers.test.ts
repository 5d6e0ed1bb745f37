import RequestQueue from "kafkajs/src/network/requestQueue/index.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { stopIdleTimers } from "./request-timers.ts";

/** A connection's queue, driven as kafkajs drives it. */
function connected(options = {}) {
  stopIdleTimers();
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const logger = { debug() {}, warn() {} };
  const queue = new RequestQueue({ requestTimeout: 30_000, enforceRequestTimeout: true, logger, ...options });
  queue.scheduleRequestTimeoutCheck();
  const events = [];
  const push = (correlationId, more = {}) => {
    const [resolve, reject] = [() => events.push("answered"), ({ name }) => events.push(name)];
    const sendRequest = () => events.push("sent");
    queue.push({ entry: { correlationId, resolve, reject }, expectResponse: true, sendRequest, ...more });
  };
  return { queue, events, push };
}

test("no timer is left once each request is answered, needs no answer, or is lost with its connection", () => {
  const { queue, events, push } = connected();
  push(1);
  queue.fulfillRequest({ correlationId: 1 });
  push(2, { expectResponse: false });
  push(3);
  queue.rejectAll(new Error("closed"));
  expect([events, vi.getTimerCount()]).toEqual([["sent", "answered", "sent", "answered", "sent", "Error"], 0]);
});

test("an unanswered request times out at its own limit", () => {
  const { events, push } = connected();
  push(1, { requestTimeout: 60_000 });
  vi.advanceTimersByTime(59_999);
  expect(events).toEqual(["sent"]);
  vi.advanceTimersByTime(1);
  expect([events, vi.getTimerCount()]).toEqual([["sent", "KafkaJSRequestTimeoutError"], 0]);
});

test("a client that has turned timeouts off has none", () => {
  connected({ enforceRequestTimeout: false }).push(1);
  expect(vi.getTimerCount()).toBe(0);
});

test("a request that the broker's throttle holds back is sent when that ends", () => {
  const { queue, events, push } = connected();
  queue.maybeThrottle(500);
  push(1);
  vi.advanceTimersByTime(499);
  expect(events).toEqual([]);
  vi.advanceTimersByTime(1);
  queue.fulfillRequest({ correlationId: 1 });
  expect([events, vi.getTimerCount()]).toEqual([["sent", "answered"], 0]);
});
