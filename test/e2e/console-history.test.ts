import fc from "fast-check";
import { expect, test } from "vitest";
import { drag, settled } from "../support/browser.ts";
import { inBrowser, soon, visit } from "../support/console.ts";
import { DAY } from "../support/stores.ts";

/** Each entry of a memory's own history, as the page words it. */
function entriesOn(page) {
  return page
    .locator(".timeline")
    .first()
    .locator("> li")
    .evaluateAll((items) =>
      items.map((item) => {
        const text = (selector) => item.querySelector(selector)?.textContent;
        const [type, words, reason, actor, was] = [".badge", "a.stored", "q", "bdi", "del"].map(text);
        return { type, words, reason, actor, was, revision: Number(text(".badges > :first-child").split(" ")[1]) };
      }),
    );
}

const command = fc.record({
  type: fc.constantFrom(
    "remember",
    "remember",
    "backfill",
    "supersede",
    "revise",
    "revise",
    "forget",
    "forget",
    "reinstate",
    "reinstate",
    "erase",
  ),
  key: fc.constantFrom("a", "b", undefined),
  target: fc.nat(),
  actor: fc.constantFrom("ida", "jon", undefined),
});

/** Runs commands, of which the store may refuse some, and gives the ids that they made. */
async function run(space, clock, commands) {
  const ids = [(await space.remember({ key: "a", text: "first" })).id];
  for (const [step, { type, key, target, actor }] of commands.entries()) {
    clock.now += DAY;
    // Among the last few, so that commands often meet on one memory.
    const [id, text, options] = [
      ids.at(-1 - (target % Math.min(3, ids.length))),
      `text ${step}`,
      { actor, reason: `reason ${step}` },
    ];
    const write = {
      remember: () => space.remember({ key, text }, options),
      backfill: () => space.remember({ key, text, validFrom: `20${10 + (target % 10)}-01-01` }, options),
      supersede: () => space.remember({ text, supersedes: [id] }, options),
      revise: () => space.revise(id, { text }, options),
    }[type];
    const written = await (write?.() ?? space[type](id, options)).catch((error) => {
      expect(error.code).toMatch(/conflict|not_found|invalid/);
    });
    if (written?.id && !ids.includes(written.id)) ids.push(written.id);
  }
  return ids;
}

inBrowser("what the console says of the past", () => {
  test("on random stores, a memory's page has the history that the API gives", async () => {
    const samples = fc.sample(fc.array(command, { minLength: 20, maxLength: 20 }), { seed: 1, numRuns: 4 });
    const { page, service, ids } = await visit("", {
      async story({ memory, clock }) {
        const ids = [];
        for (const [index, commands] of samples.entries())
          ids.push(await run(memory.space(`s${index}`), clock, commands));
        return { ids };
      },
    });
    const types = new Set();
    for (const [index, own] of ids.entries()) {
      const space = service.client().space(`s${index}`);
      for (const id of own) {
        const { changes } = await space.history(id);
        const expected = changes.map(({ type, memory, reason, actor, revision }, position) => {
          const was = type === "revised" ? changes[position - 1].memory.text : undefined;
          types.add(type);
          return { type, words: memory?.text, reason, actor, was, revision };
        });
        await page.goto(`${service.url}/#space=${space.name}&view=memory&id=${id}`);
        await soon(() => entriesOn(page)).toEqual(expected.reverse());
      }
    }
    expect([...types].sort()).toEqual(["erased", "forgotten", "reinstated", "remembered", "revised", "superseded"]);
  });

  test("a superseded memory that was then corrected credits each change rightly, and says when it was first learned", async () => {
    const { page, ana, paris, open, shown } = await visit();
    await ana.revise(paris.id, { text: "Lives in Lyon" }, { actor: "clerk" });
    await open(`space=ana&view=memory&id=${paris.id}`);
    expect(await entriesOn(page)).toMatchObject([
      { type: "revised", actor: "admin/clerk", was: "Lives in Paris" },
      { type: "superseded", actor: "bot", reason: "she moved" },
      { type: "remembered" },
    ]);
    expect(await page.locator("del").allTextContents()).not.toContain("active");
    expect(await shown()).toMatch(/First learned\s+1 Jan 2025/);
  });

  test("a trace is repeated at its own moment, and shows a use that was marked later", async () => {
    const { page, open, rows, shown, trace, revision } = await visit("", {
      async story({ ana, clock }) {
        await ana.remember({ text: "Lives in a hotel", expiresAt: "2025-01-03" });
        const flat = await ana.remember({ text: "Lives in a flat", validFrom: "2025-01-04" });
        clock.now += 5 * DAY;
        const { trace } = await ana.recall("lives", { trace: true });
        clock.now += 5_000;
        await ana.markUsed(flat.id, { trace });
        return { trace, revision: flat.revision + 1 };
      },
    });
    await open(`space=ana&view=trace&id=${trace}&asOf=${revision}`);
    expect.soft(await shown()).toContain("the agent used this");
    await page.getByRole("link", { name: "Repeat it" }).click();
    await soon(shown).toContain("shared words");
    expect(await rows()).toEqual(["Lives in a flat"]);
    await page.getByRole("link", { name: "Lives in a flat" }).click();
    await soon(shown).toMatch(/6 Jan 2025.*Lives in a flat\s+semantic/s);
  });

  test("a week of changes moves with the slider, and a start that is later than the slider is refused", async () => {
    const { page, press, shown } = await visit("space=ana&view=changes&asOf=2025-01-30T00:00:00Z");
    await press("A week");
    await soon(shown).toContain("No difference");
    await drag(page, 0.9, 0.01);
    await soon(shown).toMatch(/From the beginning.*Added 1\s+Lives in Paris/s);
    expect(await shown()).not.toContain("Removed");

    await page.getByLabel("From a revision").fill("25 Jan 2025, 00:00:00 UTC");
    await soon(shown).toContain("The start is later than the slider");
    await press("Back to now");
    await page.getByLabel("From a revision").fill("2 Jan 2025");
    await soon(shown).toMatch(/Removed 1\s+Lives in Paris\s+superseded/);
  });

  test("a backfill, and the correction of a superseded memory, are differences", async () => {
    const { ana, paris, open, shown } = await visit();
    await ana.remember({ key: "city", text: "Lives in Rome", validFrom: "2010-01-01" });
    await open("space=ana&view=changes");
    expect(await shown()).toMatch(/Lives in Rome\s+superseded/);
    await ana.revise(paris.id, { text: "Lives in Lyon" });
    await open("space=ana&view=changes");
    expect(await shown()).toContain("Lives in Paris Lives in Lyon");
  });

  test("what began in the afternoon was true on that day, and an empty search names its filters", async () => {
    const { page, ana, open, shown, press, rows } = await visit();
    const { id } = await ana.remember({ text: "Has a boat", validFrom: "2024-11-18T16:45Z" });
    await open(`space=ana&view=memory&id=${id}`);
    await page.getByLabel("True on").fill("2024-11-17");
    await soon(() => page.locator(".notice.warn").count()).toBe(1);
    await page.getByLabel("True on").fill("2024-11-18");
    await soon(() => page.locator(".notice.warn").count()).toBe(0);

    await open("space=ana&query=boat&kind=procedural&validAt=2020-01-01");
    expect(await shown()).toContain("Nothing of the kind procedural and that was true at the end of 1 Jan 2020");
    await press("Clear the filters");
    await soon(rows).toEqual(["Has a boat"]);
  });

  test("all that is held says what the agent is not given, and a name with no events is not called verified", async () => {
    const { open, shown } = await visit("space=ana&status=all", {
      async story({ ana }) {
        await ana.remember({ text: "A voucher", expiresAt: "2025-02-01" });
        await ana.remember({ text: "A job", validFrom: "2999-01-01" });
        await ana.remember({ text: "A boat" });
      },
    });
    expect(await shown()).toMatch(/A boat\s+semantic.*A job\s+not yet true.*A voucher\s+expired/s);
    await open("space=Ana");
    await soon(shown).toMatch(/nothing to verify.*No space has this name/s);
  });

  test("the time fields take a bare date, explain what they cannot read, and can be emptied", async () => {
    const { page, shown, rows } = await visit("space=ana&kind=semantic");
    for (const [label, value] of [
      ["Known at", "2025-01-01"],
      ["Revision", "1"],
      ["True on", "2022-01-01"],
    ]) {
      await page.getByLabel(label).fill(value);
      await soon(rows).toEqual(["Lives in Paris"]);
      await page.getByLabel(label).fill("");
      await soon(rows).toEqual(["Lives in Berlin"]);
    }
    await page.getByLabel("Known at").fill("31 Feb 2025");
    await page.keyboard.press("Enter");
    await soon(shown).toContain("Type a date such as");
  });

  test("a search outlives a change of tab, Back undoes a link, and a slow answer is seen to be loading", async () => {
    const { page, rows, shown } = await visit();
    await page.getByLabel("Search memories").fill("lives");
    await page.getByRole("link", { name: "Log", exact: true }).click();
    await page.getByRole("link", { name: "revision 1" }).click();
    await soon(shown).toContain("revision 1 of 6");
    await page.goBack();
    await soon(shown).toContain("revision 6 of 6");
    await page.getByRole("link", { name: "Memories" }).click();
    await soon(rows).toEqual(["Lives in Berlin"]);
    await settled(page);

    const held = [];
    await page.route("**/recall", (route) => held.push(route));
    await page.getByLabel("Revision").fill("1");
    await soon(() => held.length).toBe(1);
    expect(await shown()).toContain("Loading…");
    await held[0].continue();
    await soon(rows).toEqual(["Lives in Paris"]);
  });
});
