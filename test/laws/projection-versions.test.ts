import { PROJECTION_VERSIONS } from "@annalist/engine";
import { describe, expect, test } from "vitest";
import { backends } from "../support/backends.ts";
import { listed, recalled, stillClock, storeOn, trigramEmbedder } from "../support/stores.ts";

const raised = (name) => ({ ...PROJECTION_VERSIONS, [name]: PROJECTION_VERSIONS[name] + 1 });
const wiring = { embedder: trigramEmbedder(), clock: stillClock() };

describe.each(backends)("law 3 on the $name backend: a projection's version", ({ create }) => {
  /** The same store, as a release with a later version of one projection opens it. */
  const upgraded = (connect, name) => storeOn((model) => connect(model, raised(name)), wiring);

  test.each(Object.keys(PROJECTION_VERSIONS))(
    "raising that of %s replays it, and the first answers are right",
    async (name) => {
      const connect = create();
      // The old version made something else of the events: here, nothing of the first.
      const faults = ({ [name]: model }) => ({
        [name]: {
          ...model,
          apply: (space, from, to, changes) => model.apply(space, from, to, from === 0 ? [] : changes),
        },
      });
      const old = await storeOn(connect, { ...wiring, faults });
      for (const text of ["green tea", "black tea"]) {
        await old.ana.remember({ text });
        await old.memory.catchUp();
      }
      expect(await recalled(old.ana, "green tea")).toEqual(["black tea"]);

      const { memory, ana } = await upgraded(connect, name);
      const lags = Object.keys(PROJECTION_VERSIONS).map((other) => [other, { lag: other === name ? 2 : 0 }]);
      expect((await memory.status()).spaces).toMatchObject([Object.fromEntries(lags)]);
      const [found, repeat] = await Promise.all([ana.recall("green tea"), ana.remember({ text: "green tea" })]);
      expect(found).toMatchObject({
        hits: [{ memory: { text: "green tea" } }, { memory: { text: "black tea" } }],
        degraded: [],
      });
      expect(repeat).toMatchObject({ outcome: "unchanged" });
    },
  );

  test.each(Object.keys(PROJECTION_VERSIONS))("two releases that differ in that of %s share a store", async (name) => {
    const connect = create();
    const old = await storeOn(connect, wiring);
    await old.ana.remember({ key: "city", text: "Lives in Paris" });
    await old.memory.catchUp();
    const next = await upgraded(connect, name);
    for (const [{ ana }, city] of [
      [next, "Oslo"],
      [old, "Rome"],
      [next, "Bern"],
    ]) {
      await ana.remember({ key: "city", text: `Lives in ${city}` });
      for (const reader of [old.ana, next.ana]) {
        expect([await listed(reader), await recalled(reader, "lives")]).toEqual(Array(2).fill([`Lives in ${city}`]));
      }
    }
  });
});
