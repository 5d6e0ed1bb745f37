// A process keeps what it has worked out of a chat, so that the next `observe` of the whole history is quick.

import { findSecrets } from "@annalist/adapters";
import { describe, expect, test } from "vitest";
import { backends } from "../support/backends.ts";
import { countedPorts } from "../support/counted.ts";
import { storeOn } from "../support/stores.ts";

const session = "chat";
const chatOf = (length) =>
  Array.from({ length }, (_, index) => ({
    role: index % 2 ? "assistant" : "user",
    content: `Remark number ${index}.`,
  }));
const withIds = (messages) => messages.map((message, index) => ({ ...message, id: `m${index}` }));
const outcomesOf = ({ results }) => results.map(({ outcome }) => outcome);

describe.each(backends)("a chat that is sent whole with each turn, on $name", ({ create }) => {
  test.each([
    ["without ids", chatOf],
    ["with ids", (length) => withIds(chatOf(length))],
  ])("%s, is read and screened only where it is new", async (_, listOf) => {
    async function costAt(length) {
      const { faults, workOf } = countedPorts();
      let screened = 0;
      function find(text, ...rest) {
        screened++;
        return findSecrets(text, ...rest);
      }
      const { ana, memory } = await storeOn(create(), { faults, secrets: { find, redactAll: false } });
      for (const more of [0, 2]) await ana.observe({ session, messages: listOf(length + more) });
      await memory.catchUp();
      screened = 0;
      const work = await workOf(async () => {
        const observed = await ana.observe({ session, messages: listOf(length + 4) });
        expect(outcomesOf(observed)).toEqual([...Array(length + 2).fill("unchanged"), "created", "created"]);
      });
      return { work, screened };
    }
    const [short, long] = [await costAt(20), await costAt(200)];
    expect(long.screened).toBe(short.screened);
    expect(long.work).toBeLessThan(2 * short.work);
  });

  test.each([
    ["added to", (space) => space.observe({ session, messages: chatOf(10) })],
    ["erased from", (space, ids) => space.erase(ids[2])],
    ["forgotten from", (space, ids) => space.forget(ids[2])],
    ["corrected", (space, ids) => space.revise(ids[2], { text: "Something else." })],
    ["superseded in", (space, ids) => space.remember({ kind: "episodic", session, text: "No.", supersedes: [ids[2]] })],
  ])("and is %s by another process, is judged as a new process would", async (_, change) => {
    const connect = create();
    const [{ ana }, other] = [await storeOn(connect), await storeOn(connect)];
    await ana.observe({ session, messages: chatOf(8) });
    const before = await ana.observe({ session, messages: chatOf(8) });
    await change(
      other.ana,
      before.results.map(({ id }) => id),
    );

    const observed = await ana.observe({ session, messages: chatOf(8) });
    expect(observed).toEqual(await other.ana.observe({ session, messages: chatOf(8) }));
    const longer = await ana.observe({ session, messages: chatOf(10) });
    const again = await (await storeOn(connect)).ana.observe({ session, messages: chatOf(10) });
    expect(longer.results.map(({ id }) => id)).toEqual(again.results.map(({ id }) => id));
    expect((await ana.list()).memories.filter(({ text }) => text === "Remark number 9.")).toHaveLength(1);
  });

  test("stores a message each time that it is said again, and redacts each time that it is sent", async () => {
    const { ana } = await storeOn(create());
    const yes = { role: "user", content: "Yes." };
    const start = [{ role: "user", content: "My password is hunter2!x" }, ...chatOf(4).slice(1), yes];
    await ana.observe({ session, messages: start });
    const { results } = await ana.observe({ session, messages: [...start, yes, yes] });
    expect(results[0]).toMatchObject({ outcome: "unchanged", redacted: [expect.any(String)] });
    expect(new Set(results.map(({ id }) => id)).size).toBe(7);
  });
});
