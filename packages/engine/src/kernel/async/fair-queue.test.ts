import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { FairQueue } from "./fair-queue.ts";

/** The order in which some owners' work is done, when all of it is asked for at once. */
async function orderOf(asked: [owner: string, cost: number][], queue = new FairQueue(1)) {
  const order = [];
  await Promise.all(asked.map(([owner, cost]) => queue.run(owner, cost, async () => order.push(owner))));
  return order.join(" ");
}
const times = (count, owner, cost) => Array(count).fill([owner, cost]);

test("owners take turns, however much each has asked for", async () => {
  expect(await orderOf([...times(4, "a", 1), ...times(2, "b", 1)])).toBe("a b a b a a");
});

test("small work waits only for the large work that has begun, whenever it comes", async () => {
  for (let begun = 1; begun < 48; begun++) {
    const [queue, order] = [new FairQueue(1), []];
    async function work() {
      if (order.push("large") === begun) void queue.run("quiet", 1, async () => order.push("quiet"));
      await setImmediate();
    }
    async function bulk(owner) {
      for (const _ of [1, 2, 3]) await queue.run(owner, 1_000, work);
    }
    await Promise.all([..."abcdefghijklmnop"].map(bulk));
    expect(order.indexOf("quiet")).toBe(begun);
  }
});

test("large work is passed by no more small work than its own cost, however many owners that has", async () => {
  const small = [..."abcdefgh"].flatMap((owner) => times(3, owner, 1));
  expect((await orderOf([["first", 1], ["large", 3], ...small])).split(" ").indexOf("large")).toBe(4);
});

test("work that fails frees its place, and no more runs at once than is allowed", async () => {
  const queue = new FairQueue(2);
  let [running, most] = [0, 0];
  async function fail() {
    most = Math.max(most, ++running);
    await Promise.resolve();
    running--;
    throw new Error("failed");
  }
  const results = await Promise.allSettled([..."abcde"].map((owner) => queue.run(owner, 1, fail)));
  expect([most, results.map(({ status }) => status)]).toEqual([2, Array(5).fill("rejected")]);
});
