import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { verifyArchive } from "annalist";
import axe from "axe-core";
import { expect, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { drag, launchBrowser, launchFirefox, settled, signIn } from "../support/browser.ts";
import { emptyCluster, withCluster } from "../support/cluster.ts";
import { inBrowser, soon, visit } from "../support/console.ts";
import { listed } from "../support/stores.ts";

const MARKUP = '<script>window.pwned=1</script><img src=x onerror="window.pwned=1"><b>bold</b>';

async function audit(launch, env = {}) {
  const downloads = temporaryFolder();
  const browser = await launch(downloads);
  onTestFinished(() => browser.close());
  const { page, rows, shown, press } = await visit("", { browser, env });
  await page.getByRole("link", { name: "ana", exact: true }).click();
  await page.getByLabel("Search memories").fill("lives");
  await soon(rows).toEqual(["Lives in Berlin"]);
  expect(await shown()).toMatch(/shared words \d\.\d\d/);

  await drag(page, 1, 0.3);
  await soon(rows).toEqual(["Lives in Paris"]);
  await soon(() => page.url()).toMatch(/query=lives&asOf=2025-01-(09|10)T/);
  await page.reload();
  await soon(rows).toEqual(["Lives in Paris"]);

  const exported = async (format) => {
    await press("Export");
    await page.getByLabel(format).check();
    // Playwright hears of no download from Firefox, so the folder is watched.
    const earlier = readdirSync(downloads);
    const added = () => readdirSync(downloads).filter((name) => !earlier.includes(name));
    await press("Download");
    await soon(() => added().map((name) => /\.(part|crdownload)$/.test(name))).toEqual([false]);
    await soon(() => statSync(join(downloads, added()[0])).size).toBeGreaterThan(0);
    return join(downloads, added()[0]);
  };
  expect(await verifyArchive(await exported("Archive"))).toMatchObject({ spaces: [{ space: "ana", revision: 1 }] });
  expect(JSON.parse(readFileSync(await exported("JSON"), "utf8")).memories).toMatchObject([{ text: "Lives in Paris" }]);

  await page.getByRole("link", { name: "Lives in Paris" }).click();
  await soon(shown).toContain("The past is fixed");
  await press("Back to now");
  await soon(shown).toMatch(
    /History of the key city.*Lives in Berlin.*she moved.*by bot.*Lives in Paris.*Superseded by/s,
  );
  await page.locator(".timeline").getByRole("link", { name: "Lives in Berlin" }).click();
  await soon(shown).toMatch(/used.*retrieved.*Supersedes\s+Lives in Paris.*Derived from\s+We moved/s);
  await page.getByRole("link", { name: "What the agent asked" }).first().click();
  await soon(shown).toMatch(/where she lives.*Lives in Berlin.*the agent used this/s);
}

inBrowser("the console", () => {
  const AUDIT = "an auditor searches, drags back to an old value, shares the view, reads its history and exports it";
  test(AUDIT, () => audit(launchBrowser));
  test(`in Firefox, ${AUDIT}`, () => audit(launchFirefox));
  withCluster("the console on the cluster", () => test(AUDIT, () => audit(launchBrowser, emptyCluster().env)));

  test("the keyboard steps through commits, and the fields move the profile and the difference", async () => {
    const { page, shown, open } = await visit("space=ana&view=profile");
    await page.getByRole("slider").focus();
    for (const [key, revision] of [
      ["Left", 5],
      ["Left", 4],
      ["Left", 3],
      ["Left", 1],
      ["Right", 3],
    ]) {
      await page.keyboard.press(`Arrow${key}`);
      await soon(shown).toContain(`revision ${revision} of 6`);
    }
    await soon(shown).toContain("- city: Lives in Paris");
    await page.keyboard.press("End");
    await soon(shown).toContain("- city: Lives in Berlin");
    await page.getByLabel("True on").fill("2022-06-01");
    await soon(shown).toContain("- city: Lives in Paris");
    await page.getByLabel("Known at").fill("2024-12-31T12:00");
    await soon(shown).toMatch(/Before the first event.*The profile is empty/s);

    await open("space=ana&view=changes&from=3");
    await soon(shown).toMatch(/Removed 1\s+Lives in Paris.*Added 1\s+Lives in Berlin/s);
  });

  test("a memory is corrected, forgotten, reinstated and erased, and a stale correction is refused", async () => {
    const { page, ana, berlin, open, press, shown } = await visit();
    await open(`space=ana&view=memory&id=${berlin.id}`);
    const correct = async (text) => {
      await press("Correct");
      await page.getByLabel("Text").fill(text);
      await page.getByLabel("Reason").fill("misheard");
      await press("Save correction");
    };
    await correct("Lives in Bern");
    await soon(shown).toMatch(/revised.*Lives in Berlin Lives in Bern.*misheard.*by admin/s);
    await ana.revise(berlin.id, { text: "Lives in Basel" });
    await correct("Lives in Bonn");
    await soon(() => page.getByRole("alert").textContent()).toContain("version");
    await press("Cancel");
    await press("1 new event");
    await soon(shown).toContain("Lives in Basel");

    await press("Forget");
    await soon(shown).toContain("What goes");
    await press("Forget");
    await soon(() => listed(ana, { kind: "semantic" })).toEqual([]);
    await press("Reinstate…");
    await press("Reinstate");
    await soon(shown).toContain("Forget…");
    await press("Erase");
    await soon(shown).toContain("What goes");
    await press("Erase for good");
    expect(await listed(ana, { kind: "semantic" })).toEqual(["Lives in Basel"]);
    await page.getByLabel("cannot be undone").check();
    await press("Erase for good");
    await soon(shown).toContain("This memory was erased");
    expect(await ana.get(berlin.id, { asOf: berlin.revision })).toBeUndefined();
  });

  test("what another client erases leaves a view of the past, and a page that lost its server recovers", async () => {
    const { ana, service, paris, rows, shown, press } = await visit("space=ana&asOf=1");
    expect(await rows()).toEqual(["Lives in Paris"]);
    await ana.erase(paris.id);
    await soon(rows).toEqual([]);
    service.child.kill("SIGKILL");
    await soon(shown).toContain("Out of touch");
    await press("Back to now");
    await soon(shown).toContain("could not be loaded");
    await service.restart();
    await soon(rows).toContain("Lives in Berlin");
  });

  test("a trace is repeated with its own times, a late edit shows, and a bad date is explained", async () => {
    const { page, ana, open, rows, shown } = await visit();
    const { trace } = await ana.recall("lives", { trace: true, validAt: "2021-01-01" });
    await open(`space=ana&view=trace&id=${trace}`);
    await page.getByRole("link", { name: "Repeat it" }).click();
    await soon(shown).toMatch(/Lives in Paris.*shared words/s);
    expect(await rows()).toEqual(["Lives in Paris"]);
    await soon(() => page.evaluate("document.activeElement.tagName")).toBe("DIV");

    const { id } = await ana.remember({ text: `${"word ".repeat(100)}5 mg` });
    await ana.revise(id, { text: `${"word ".repeat(100)}50 mg` });
    await open("space=ana&view=changes");
    expect(await shown()).toMatch(/word 5 mg ….*word 50 mg/);
    await open("space=ana&validAt=garbage");
    expect(await shown()).toContain("validAt: must be a date");
  });

  test("markup stays text in every view, and the browser refuses any that a script might make", async () => {
    const { page, service, open, shown, response } = await visit();
    const space = service.client().space(MARKUP);
    const fields = { text: MARKUP, key: MARKUP, tags: [MARKUP], speaker: MARKUP, metadata: { [MARKUP]: MARKUP } };
    const { id } = await space.remember(fields, { actor: MARKUP, reason: MARKUP });
    await space.observe({ session: MARKUP, messages: [{ text: MARKUP, speaker: MARKUP }] });
    const { trace } = await space.recall(MARKUP, { trace: true, requestId: MARKUP });
    const views = [
      {},
      { query: MARKUP },
      { view: "profile" },
      { view: "changes", from: 0 },
      { view: "log" },
      { view: "memory", id },
      { view: "trace", id: trace },
      { view: "repeat", id: trace },
      { view: "why", id: trace, memory: id },
      { view: "answers" },
      { view: "conversations" },
      { view: "conversations", id: MARKUP },
      { space: "", prefix: MARKUP },
      { space: "", prefix: MARKUP, view: "audit" },
    ];
    for (const view of views) {
      await open(new URLSearchParams({ space: MARKUP, ...view }));
      await soon(shown).toContain(MARKUP);
      expect(
        await page.evaluate("[window.pwned, document.querySelectorAll('body :is(script, b, [onerror])').length]"),
      ).toEqual([undefined, 0]);
    }
    expect(response.headers()["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
    const other = await page.context().browser().newPage();
    await other.goto(service.url);
    await expect(other.evaluate("document.body.innerHTML = '<b>x</b>'")).rejects.toThrow("TrustedHTML");
    await other.close();
  });

  test("the log is verified and live, and no view of a large space holds more than a page", async () => {
    const { page, ana, open, shown, rows, press } = await visit("space=ana&view=log");
    await soon(shown).toContain("verified up to revision 6");
    await ana.rememberMany(Array.from({ length: 1000 }, (_, index) => ({ text: `note ${index}` })));
    await soon(shown).toMatch(/up to date.*remembered\s+note 999/s);
    await press("Older");
    await soon(shown).toMatch(/Events\s+remembered\s+note 949/);
    expect(await page.locator(".rows > li").count()).toBe(50);
    for (const [view, most] of [
      ["", 50],
      ["query=note", 50],
      ["view=changes", 200],
    ]) {
      await open(`space=ana&${view}`);
      await soon(rows).toHaveLength(most);
    }
    await open("space=ana");
    await press("Older");
    await soon(async () => (await rows())[0]).toBe("note 949");
  });

  test("a wrong token, a read token, a bad link and a revocation are each explained", async () => {
    const { page, service, berlin, open, shown, press } = await visit("space=ana&asOf=99");
    expect(await shown()).toContain("revision 99 is past the head");
    await press("Sign out");
    await page.reload();
    await signIn(page, "annalist_wrong");
    await soon(shown).toContain("unknown or revoked");
    await signIn(page, await service.token("auditor", "read", "ana"));
    await settled(page);
    await open("space=bo");
    expect(await shown()).toContain("the token does not cover bo");
    await open(`space=ana&view=memory&id=${berlin.id}`);
    await soon(shown).toContain("needs a token with the write role");
    expect(await page.locator(".actions button:enabled").count()).toBe(0);
    await service.cli("token", "revoke", "auditor");
    await soon(shown).toMatch(/Sign in.*revoked/s);
  });

  test.each([
    ["light", 1200],
    ["dark", 320],
  ])("every view passes axe and fits, %s at %i pixels", async (colorScheme, width) => {
    const { page, open, berlin, trace } = await visit("", { colorScheme, viewport: { width, height: 800 } });
    const views = [
      "query=lives",
      "view=profile&asOf=1",
      "view=changes&from=3",
      "view=log",
      `view=memory&id=${berlin.id}`,
      `view=trace&id=${trace}`,
      `view=repeat&id=${trace}`,
      `view=why&id=${trace}&memory=${berlin.id}`,
      "view=answers",
      "view=conversations&id=s",
    ];
    for (const fragment of [
      "",
      "prefix=ana&view=audit",
      "view=attestation",
      ...views.map((view) => `space=ana&${view}`),
    ]) {
      await open(fragment);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate("axe.run()");
      const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${fragment}: ${id}: ${html}`));
      expect([found, await page.evaluate("document.documentElement.scrollWidth")]).toEqual([[], width]);
    }
  });
});
