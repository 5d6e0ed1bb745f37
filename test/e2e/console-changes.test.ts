import { expect, test } from "vitest";
import { settled, signIn } from "../support/browser.ts";
import { inBrowser, soon, visit } from "../support/console.ts";
import { listed } from "../support/stores.ts";

/** Opens a dialog on the memory of Berlin. */
async function opening(action) {
  const visited = await visit();
  await visited.open(`space=ana&view=memory&id=${visited.berlin.id}`);
  await visited.press(action);
  await settled(visited.page);
  const { page, ana, berlin, shown } = visited;

  /** An agent revises the memory while the browser is offline, and the page then catches up. */
  async function reviseUnseen() {
    await page.context().setOffline(true);
    await soon(shown).toContain("Out of touch");
    await ana.revise(berlin.id, { text: "Lives in Basel" });
    await page.context().setOffline(false);
    await soon(() => page.locator("article .lead").textContent()).toBe("Lives in Basel");
  }
  const stored = async () => (await ana.get(berlin.id))?.text;
  return { ...visited, reviseUnseen, stored };
}

inBrowser("changing things in the console", () => {
  test("a correction outlives a lost connection, and does not overwrite what an agent wrote meanwhile", async () => {
    const { page, press, reviseUnseen, stored, dialog } = await opening("Correct");
    await page.getByLabel("Text").fill("Lives in Bonn");
    await reviseUnseen();
    await soon(() => page.getByLabel("Text").inputValue({ timeout: 500 })).toBe("Lives in Bonn");
    await press("Save correction");
    await soon(dialog).toMatch(/Lives in Basel.*Nothing was done/s);
    expect(await stored()).toBe("Lives in Basel");

    await press("Go on with this version");
    await page.keyboard.press("Enter");
    await soon(stored).toBe("Lives in Bonn");
  });

  test("an erasure is of the version that was confirmed", async () => {
    const { page, press, reviseUnseen, stored, dialog } = await opening("Erase");
    await page.getByLabel("cannot be undone").check();
    await reviseUnseen();
    await press("Erase for good");
    await soon(dialog).toContain("Nothing was done");
    await press("Go on with this version");
    await soon(dialog).toMatch(/What goes: 1 memory and 1 traced query\s+Lives in Basel/);
    expect([await page.getByLabel("cannot be undone").isChecked(), await stored()]).toEqual([false, "Lives in Basel"]);
  });

  test("an erasure under way cannot be closed, and its failure is shown", async () => {
    const { page, press, dialog } = await opening("Erase");
    await page.getByLabel("cannot be undone").check();
    const held = [];
    await page.route("**/erase", (route) => held.push(route));
    await press("Erase for good");
    await soon(() => held.length).toBe(1);
    expect(await page.getByRole("button", { name: "Cancel" }).isDisabled()).toBe(true);
    for (const _ of [1, 2, 3]) await page.keyboard.press("Escape");
    await held[0].fulfill({ status: 403, body: "No" });
    await soon(dialog).toContain("answered 403");
    await press("Cancel");
    await soon(() => page.getByRole("dialog").count()).toBe(0);
  });

  test("a write whose answer is lost is not called failed", async () => {
    const { page, service, press, dialog } = await opening("Forget");
    await page.setViewportSize({ width: 400, height: 260 });
    await page.route("**/forget", (route) =>
      route.request().postDataJSON().dryRun ? route.continue() : route.fetch().then(() => route.abort()),
    );
    await press("Forget");
    await soon(dialog).toContain("may or may not have been done");
    expect(await listed(service.client().space("ana"), { status: "forgotten" })).toEqual([
      "We moved",
      "Lives in Berlin",
    ]);
    await soon(async () => {
      const [error, buttons] = await Promise.all([
        page.getByRole("alert").boundingBox(),
        page.locator("dialog footer").boundingBox(),
      ]);
      return buttons.y - error.y;
    }).toBeGreaterThan(30);
  });

  test("signing out in one tab signs out those that stayed signed in", async () => {
    const { page, service, press } = await visit("");
    await press("Sign out");
    await page.getByLabel("Stay signed in").check();
    await signIn(page, service.admin);
    await settled(page);
    const second = await page.context().newPage();
    await second.goto(service.url);
    await settled(second);
    await press("Sign out");
    await soon(() => second.getByLabel("Access token").count()).toBe(1);
    await second.reload();
    await soon(() => second.getByLabel("Access token").count()).toBe(1);
  });

  test("a revoked token is signed out of the list of spaces, and the log is not live while offline or unanswered", async () => {
    const { page, service, open, shown } = await visit("space=ana&view=log");
    expect(await shown()).toContain("Events live");
    const held = [];
    await page.route("**/v1/**", (route) => held.push(route));
    await soon(shown).toMatch(/Out of touch.*Events\s+used/s);
    await page.unrouteAll();
    await Promise.allSettled(held.map((route) => route.continue()));
    await soon(shown).toContain("Events live");
    await page.context().setOffline(true);
    await soon(shown).toMatch(/Out of touch.*Events\s+used/s);
    await page.context().setOffline(false);
    await open("");
    await service.cli("token", "revoke", "admin");
    await soon(shown).toMatch(/Sign in.*revoked/s);
  });
});
