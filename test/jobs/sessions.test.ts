import { describe, expect, test } from "vitest";
import { DAY, failure, recalled, stillClock, storeOn, ways } from "../support/stores.ts";

describe.each(ways)("sessions and checkpoints ($name)", ({ create }) => {
  test("the last turns come by number or by budget, and the sessions by when they were last active", async () => {
    const clock = stillClock();
    const { ana } = await storeOn(create(), { clock });
    const messages = Array.from({ length: 70 }, (_, n) => ({ text: `turn ${n}` }));
    const { results, revision } = await ana.observe({ session: "long", messages });
    clock.now += DAY;
    await ana.observe({ session: "short", messages: [{ text: "hi" }, { text: "then", at: "2020-01-01T09:00+02:00" }] });
    await ana.rememberMany(Array.from({ length: 60 }, (_, n) => ({ text: `fact ${n}`, session: "long" })));
    await ana.forget(results[68].id);

    const texts = async (options) => (await ana.turns("long", options)).memories.map(({ text }) => text);
    expect(await texts({ limit: 2 })).toEqual(["turn 67", "turn 69"]);
    expect(await texts({ limit: 2, asOf: revision })).toEqual(["turn 68", "turn 69"]);
    expect([(await texts()).length, (await texts({ maxTokens: 9_999 })).length]).toEqual([20, 69]);
    expect(await ana.turns("long", { maxTokens: 8 })).toMatchObject({ tokens: 6, memories: { length: 2 } });
    expect((await ana.turns("absent")).memories).toEqual([]);
    expect((await ana.sessions()).sessions).toEqual([
      { session: "short", turns: 2, firstAt: "2020-01-01T09:00+02:00", lastAt: "2026-01-02T00:00:00.000Z" },
      { session: "long", turns: 69, firstAt: "2026-01-01T00:00:00.000Z", lastAt: "2026-01-01T00:00:00.000Z" },
    ]);
  });

  test("a checkpoint gives back its exact value, and of two savers at one version one wins", async () => {
    const connect = create();
    const [{ ana }, other] = [await storeOn(connect), await storeOn(connect)];
    const value = JSON.parse('{"step":1,"__proto__":[null,0.1,""],"note":" booking "}');
    const race = (expectedVersion) =>
      Promise.allSettled(
        [ana, other.ana].map((it, n) =>
          it.saveCheckpoint("flow", { ...value, n, expectedVersion }, { expectedVersion }),
        ),
      );
    expect(await ana.loadCheckpoint("flow")).toBeUndefined();
    for (const version of [0, 1]) {
      const tries = await race(version);
      expect(tries.map(({ value, reason }) => value?.version ?? reason.code).sort()).toEqual([version + 1, "conflict"]);
    }
    const { revision } = await ana.saveCheckpoint("flow", value);
    await ana.saveCheckpoint("flow", null, { expectedVersion: 3 });
    expect(await ana.loadCheckpoint("flow")).toMatchObject({ value: null, version: 4 });
    expect(JSON.stringify((await ana.loadCheckpoint("flow", { asOf: revision })).value)).toBe(JSON.stringify(value));
    expect([await recalled(ana, "booking flow", { asOf: revision }), (await ana.profile()).text]).toEqual([[], ""]);

    await ana.forget((await ana.loadCheckpoint("flow")).id);
    expect(await ana.saveCheckpoint("flow", 1, { expectedVersion: 0 })).toMatchObject({ version: 6 });
    await ana.remember({ key: "city", text: "Paris" });
    await expect(ana.saveCheckpoint("city", 1)).rejects.toMatchObject(failure("conflict", "not a checkpoint"));
    expect(await ana.loadCheckpoint("city")).toBeUndefined();
  });
});
