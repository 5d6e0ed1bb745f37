import fc from "fast-check";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { listed, openEmbedded } from "../support/stores.ts";
import { allowing, startChildStore } from "./child-stores.ts";
import { embedder } from "./embedder.js";
import { expectSound, times } from "./folders.ts";
import { draw, report, sized, TIMEOUT } from "./size.ts";

const TURNS = sized(20, 500);
/** A move that is here twice is made twice as often. */
const MOVES = ["move", "move", "move", "tally", "tally", "count", "count", "note", "erase", "recall", "rebuild"];

test("four processes that create a store together and race on the same keys lose no update", TIMEOUT, async () => {
  const dir = temporaryFolder();
  const children = await Promise.all(times(4, () => startChildStore(dir)));
  const won = { cities: [], tallies: 0, counts: 0, erased: new Set() };
  let refused = 0;
  const stale = (error) => {
    allowing("conflict")(error);
    refused++;
  };

  const movesOf = ({ call }) => ({
    async move(text) {
      await call("ana", "remember", { key: "city", text });
      won.cities.push(text);
    },
    async tally() {
      const { id, version, value } = await call("ana", "get", { key: "tally" });
      await call("ana", "revise", id, { value: value + 1 }, { expectedVersion: version }).then(
        () => won.tallies++,
        stale,
      );
    },
    async count() {
      const { version = 0, value = 0 } = (await call("ana", "loadCheckpoint", "count")) ?? {};
      await call("ana", "saveCheckpoint", "count", value + 1, { expectedVersion: version }).then(
        () => won.counts++,
        stale,
      );
    },
    note: (text) => call("ana", "remember", { key: "note", text: `note ${text}` }),
    async erase() {
      const note = await call("ana", "get", { key: "note" });
      if (note) await call("ana", "erase", note.id).then(() => won.erased.add(note.id));
    },
    async recall() {
      const erased = new Set(won.erased);
      const { hits } = await call("ana", "recall", "note city");
      const keys = hits.map(({ memory }) => memory.key);
      expect(keys).toEqual([...new Set(keys)]);
      expect(hits.filter(({ memory }) => erased.has(memory.id))).toEqual([]);
    },
    rebuild: () => call(null, "rebuild").catch(stale),
  });

  await Promise.all(children.map(({ call }) => call("ana", "remember", { key: "tally", text: "Tally", value: 0 })));
  const turns = draw(fc.constantFrom(...MOVES), 4 * TURNS).entries();
  await Promise.all(
    children.map(movesOf).map(async (moves) => {
      for (const [turn, move] of turns) {
        await moves[move](`city ${turn}`);
        if ((turn + 1) % 200 === 0) report(`races: ${turn + 1} of ${4 * TURNS} turns, ${refused} refused as stale`);
      }
    }),
  );
  for (const { kill } of children) kill();

  const { memory, ana } = await openEmbedded({ dir, embedder });
  const { changes } = await ana.history({ key: "city" });
  expect(new Set(changes.map(({ memory }) => memory.text))).toEqual(new Set(won.cities));
  expect((await ana.get({ key: "tally" })).value).toBe(won.tallies);
  expect((await ana.loadCheckpoint("count")).value).toBe(won.counts);
  expect(refused, "the processes did collide").toBeGreaterThan(0);
  for (const id of won.erased) expect(await ana.get(id)).toBeUndefined();
  for (let asOf = (await ana.verify()).revision; asOf > 0; asOf--) {
    const keys = (await ana.list({ asOf })).memories.map(({ key }) => key);
    expect(keys, `one holder for each key at revision ${asOf}`).toEqual([...new Set(keys)]);
  }
  expect(await listed(ana)).toContain(changes.at(-1).memory.text);
  await expectSound({ memory, dir });
});
