import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { yieldIfDue } from "./time-slice.ts";

/** Holds the event loop until it is told to yield, and then does. */
function useUpSlice() {
  for (;;) {
    const turn = yieldIfDue();
    if (turn) return turn;
  }
}

async function work(name, slices, order) {
  await nextTurn();
  for (let slice = 0; slice < slices; slice++) {
    await useUpSlice();
    order.push(name);
  }
}

test("work that yields once does not wait for a turn of all the long work", async () => {
  const order = [];
  const long = Array.from({ length: 8 }, () => work("long", 4, order));
  while (order.length < 16) await nextTurn();
  const before = order.length;
  await Promise.all([work("short", 1, order), ...long]);
  expect(order.indexOf("short") - before).toBeLessThanOrEqual(3);
  expect(order).toHaveLength(33);
});

test("long work goes on while new work keeps coming", async () => {
  const order = [];
  const long = work("long", 3, order);
  while (order.length < 1) await nextTurn();
  await Promise.all([long, ...Array.from({ length: 10 }, () => work("short", 1, order))]);
  expect(order.lastIndexOf("long")).toBeLessThan(7);
});
