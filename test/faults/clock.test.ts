import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY, listed, openEmbedded, stillClock } from "../support/stores.ts";
import { embedder } from "./embedder.js";
import { expectSound } from "./folders.ts";
import { draw, report, sized, TIMEOUT } from "./size.ts";

const iso = (time: number) => new Date(time).toISOString();
const step = fc.record({
  jump: fc.constantFrom(0, 1, -1, 1000, -1000, DAY, -DAY, 40 * DAY, -40 * DAY),
  restart: fc.nat(7).map((it) => it === 0),
  retain: fc.nat(7).map((it) => it === 0),
});
const rules = [{ action: "forget", kind: "episodic", olderThanDays: 30 }];

test(
  "whichever way the clock jumps, across restarts too, expiry and retention follow it, recorded time never goes back, and the past stays fixed",
  TIMEOUT,
  async () => {
    const runs = draw(fc.array(step, { minLength: 30, maxLength: 30 }), sized(1, 40));
    for (const [run, steps] of runs.entries()) {
      const clock = stillClock();
      let { memory, ana, dir } = await openEmbedded({ embedder, clock });
      const [past, passing, turns] = [[], [], []];
      const recorded = [];
      let [latest, now] = [0, 0];
      for (const [n, { jump, restart, retain }] of steps.entries()) {
        clock.now += jump;
        latest = Math.max(latest, clock.now);
        recorded.push(latest);
        // A clock that is only a little behind the last writer's goes by that one's time.
        now = [latest, now].find((time) => time > clock.now && time - clock.now < DAY / 2) ?? clock.now;
        if (restart) {
          await memory.close();
          ({ memory, ana } = await openEmbedded({ dir, embedder, clock }));
        }
        passing.push({ text: `passing ${n}`, since: now, until: now + DAY });
        turns.push({ text: `turn ${n}`, at: now });
        const { results } = await ana.rememberMany([
          { key: "city", text: `city ${n}` },
          { text: `passing ${n}`, expiresAt: iso(now + DAY) },
          { text: `turn ${n}`, kind: "episodic" },
        ]);
        expect(results[0].recordedAt).toBe(iso(latest));
        if (retain) {
          await memory.retain({ rules });
          for (const turn of turns) turn.retired ||= now - turn.at > 30 * DAY;
        }
        const hasBegun = (since) => since <= now || since >= recorded.find((time) => time > now);
        const standing = [
          ...passing.filter(({ since, until }) => hasBegun(since) && until > now),
          ...turns.filter(({ retired }) => !retired),
        ];
        const texts = await listed(ana, { limit: 1000 });
        expect(texts.toSorted()).toEqual([`city ${n}`, ...standing.map(({ text }) => text)].sort());

        const recall = await ana.recall("city");
        past.push({ recall, instant: iso(latest - 1), texts: await listed(ana, { asOf: iso(latest - 1) }) });
      }
      for (const { recall, instant, texts } of past) {
        expect(await ana.recall("city", { asOf: recall.snapshot })).toEqual(recall);
        expect(await listed(ana, { asOf: instant })).toEqual(texts);
      }
      await expectSound({ memory, dir });
      report(`clock: ${(run + 1) * steps.length} of ${runs.length * steps.length} jumps`);
    }
  },
);

test("reading while the clock is far ahead leaves no mark, and what it showed can be shown again", async () => {
  const clock = stillClock();
  const { ana } = await openEmbedded({ clock });
  await ana.remember({ text: "Is on holiday", expiresAt: iso(clock.now + DAY) });
  clock.now += 4000 * DAY;
  const { memories, snapshot } = await ana.list();
  clock.now -= 4000 * DAY;
  expect((await ana.remember({ text: "Likes tea" })).recordedAt).toBe(iso(clock.now));
  expect([memories, await listed(ana, { asOf: snapshot }), await listed(ana)]).toEqual([
    [],
    [],
    ["Is on holiday", "Likes tea"],
  ]);
});

test("a write while the clock is far ahead holds back the time of its own space alone", async () => {
  const clock = stillClock();
  const { memory, ana } = await openEmbedded({ clock });
  const bo = memory.space("bo");
  await bo.remember({ kind: "episodic", text: "Hello" });
  clock.now += 4000 * DAY;
  const { recordedAt } = await ana.remember({ text: "Likes tea" });
  clock.now -= 4000 * DAY;
  await memory.retain({ rules });
  expect(await listed(bo)).toEqual(["Hello"]);
  expect(await bo.remember({ text: "Rows" })).toMatchObject({ recordedAt: iso(clock.now) });
  expect(await ana.remember({ text: "Rows" })).toMatchObject({ recordedAt });
});
