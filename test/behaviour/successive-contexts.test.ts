import { describe, expect, test } from "vitest";
import { failure, storeOn, ways } from "../support/stores.ts";

const texts = ({ memories }) => memories.map(({ text }) => text);

describe.each(ways)("the contexts of a long session ($name)", ({ create }) => {
  test("with no query, a context has the profile and what was last talked about, and no more than it may", async () => {
    const { ana } = await storeOn(create());
    await ana.remember({ text: "Be brief", pinned: true });
    const messages = Array.from({ length: 22 }, (_, n) => ({ role: "user", text: `Rename widget ${n}` }));
    await ana.observe({ session: "s1", messages });
    expect(texts(await ana.context())).toEqual(["Be brief", ...messages.slice(2).map(({ text }) => text)]);
    const { text } = await ana.context(undefined, { maxChars: 400 });
    expect(text).toMatch(/Be brief.*widget 21/s);
    expect(text.length).toBeLessThanOrEqual(400);
  });

  test("a second space gives its whole profile only if asked to", async () => {
    const { memory, ana } = await storeOn(create());
    await ana.rememberMany([{ text: "Be brief", pinned: true }, { text: "Runs NixOS" }]);
    await ana.observe({ session: "s1", messages: [{ role: "user", text: "I am allergic to peanuts." }] });
    expect(texts(await memory.context(["shop", "ana"]))).toEqual(["Be brief"]);
    const whole = await memory.context(["shop", "ana"], undefined, { profiles: "all" });
    expect(texts(whole)).toEqual(["Be brief", "Runs NixOS", "I am allergic to peanuts."]);
  });

  test("the turns that the model has heard do not crowd out what it has not", async () => {
    const { ana } = await storeOn(create());
    await ana.observe({ session: "old", messages: [{ role: "assistant", text: "The checkout summed floats." }] });
    await ana.observe({ session: "other", messages: Array.from({ length: 20 }, (_, n) => ({ text: `Widget ${n}` })) });
    const { told } = await ana.context(undefined, { session: "new", told: "" });
    const messages = Array.from({ length: 60 }, (_, n) => ({
      role: "user",
      text: `Debug checkout rounding, try ${n}`,
    }));
    await ana.observe({ session: "new", messages });
    const context = await ana.context("Debug checkout rounding", { session: "new", told });
    expect(texts(context)).toEqual(["The checkout summed floats."]);
  });

  test("with `told`, a memory is given once, and again when it has changed", async () => {
    const { ana } = await storeOn(create());
    const { id } = await ana.remember({ text: "Staging is on port 5433" });
    const first = await ana.context("staging port", { told: "" });
    const second = await ana.context("staging port", { told: first.told });
    await ana.revise(id, { text: "Staging is on port 6000" });
    const third = await ana.context("staging port", { told: second.told });
    expect([first, second, third].map(texts)).toEqual([["Staging is on port 5433"], [], ["Staging is on port 6000"]]);
    await expect(ana.context("port", { told: "everything" })).rejects.toMatchObject(failure("invalid", "told"));
  });
});
