import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { archiveOf, collect, listed, openEmbedded } from "../support/stores.ts";
import { type Call, interrupt } from "./child-stores.ts";
import { embedder } from "./embedder.js";
import { copyOf, expectSound, keyFinder, notes, sql, times } from "./folders.ts";
import { draw, report, share, sized, TIMEOUT } from "./size.ts";

const ROUNDS = ["a", "b", "c", "d"];

/** Kills a process in the middle of one of these calls, several times, and has each store that it leaves checked. */
async function drill(during: string, dir: string, calls: Call[], check) {
  const kills = sized(3, 25);
  let inside = 0;
  for (const moment of draw(share, 2 * kills + 10)) {
    const copy = copyOf(dir);
    const acknowledged = await interrupt(
      copy,
      calls.map((call) => [call.map((it) => (it === dir ? copy : it))]),
      moment,
    );
    if (acknowledged === calls.length) continue;
    await check(copy, acknowledged);
    report(`${during}: ${++inside} of ${kills} kills inside a call`);
    if (inside === kills) break;
  }
  expect(inside).toBe(kills);
}

test("after kill -9 during a repair, running it again records each loss once and keeps the rest", TIMEOUT, async () => {
  const { memory, dir } = await openEmbedded({ embedder });
  const lost = [];
  for (const name of ROUNDS) lost.push((await memory.space(name).rememberMany(notes(40))).results[7].id);
  await memory.close();
  sql(dir, "keys.db", `DELETE FROM keys WHERE id IN ('${lost.join("','")}')`);

  await drill(
    "a repair",
    dir,
    ROUNDS.map((name) => [name, "repair"]),
    async (copy) => {
      const store = await openEmbedded({ dir: copy, embedder });
      for (const name of ROUNDS) await store.memory.space(name).repair();
      const losses = await collect(store.memory.events({ type: "lost" }));
      expect(losses.map(({ ids }) => ids)).toEqual(lost.map((id) => [id]));
      for (const name of ROUNDS) expect(await listed(store.memory.space(name))).toHaveLength(39);
      await expectSound(store);
    },
  );
});

test.for([
  ["turning a master key on", 2],
  ["a rotation of the master key", 0],
])(
  "after kill -9 during %s, the next start finishes it and nothing is lost",
  TIMEOUT,
  async ([during, plainRounds]) => {
    const { memory, ana, dir } = await openEmbedded();
    for (const batch of ["a", "b", "c"]) await ana.rememberMany(notes(700, batch));
    await ana.erase((await ana.remember({ text: "zebra" })).id);
    const archive = await archiveOf(memory);
    await memory.close();
    const plainKeysIn = keyFinder(dir);

    const keys = times(ROUNDS.length, (round) =>
      round < plainRounds ? undefined : randomBytes(32).toString("base64"),
    );
    const settingsOf = (round) => ({ masterKey: keys[round], oldMasterKey: keys[round - 1] });
    const calls = keys.map((_, round) => [null, "open", dir, settingsOf(round)]);
    await drill(during, dir, calls, async (copy, acknowledged) => {
      await (await openEmbedded({ dir: copy, ...settingsOf(acknowledged) })).memory.close();
      const { memory } = await openEmbedded({ dir: copy, masterKey: keys[acknowledged] });
      expect(await archiveOf(memory, { encrypt: false })).toBe(archive);
      // The one that is found is the tombstone.
      expect(plainKeysIn(copy).size).toBe(1);
      await memory.close();
    });
  },
);
