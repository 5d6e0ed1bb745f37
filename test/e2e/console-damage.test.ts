import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { inBrowser, soon, tamper, visit } from "../support/console.ts";

const edit = (revision, field, value) =>
  `UPDATE events SET clear = json_set(clear, '$.${field}', '${value}') WHERE revision = ${revision}`;

inBrowser("the console on a damaged store", () => {
  test.each([
    ["an actor is changed", edit(4, "actor", "someone"), "event 4 was changed"],
    ["the last two events are deleted", "DELETE FROM events WHERE revision > 4", "event 5 is missing"],
  ])("when %s under an open page, every view warns", async (_, sql, message) => {
    const { page, service, ana, shown } = await visit("space=ana&view=log");
    await ana.remember({ text: "New" });
    await soon(shown).toContain("verified up to revision 7");
    await service.client().catchUp();
    tamper(service, "log.db", sql);
    await soon(shown).toMatch(new RegExp(`damaged.*${message}`, "s"));
    expect(await shown()).not.toMatch(/verified up to|-\d behind/);
    for (const fragment of ["space=ana", "space=ana&view=profile", "space=ana&view=answers", "", "view=audit"]) {
      await page.goto(`${service.url}/#${fragment}`);
      await soon(() => page.getByLabel("Verification").innerText()).toContain(message);
    }
  });

  test.each([
    ["goes back in time", edit(3, "recordedAt", "2001-01-01T00:00:00.000Z")],
    ["cannot be decoded", "UPDATE events SET clear = '{' WHERE revision = 3"],
  ])("an event that %s is named, and the rest of the space can be read", async (_, sql) => {
    const { service, open, shown, rows } = await visit();
    tamper(service, "log.db", sql);
    await open("space=ana");
    await soon(shown).toMatch(/damaged.*event 3/s);
    expect(await rows()).toContain("Lives in Berlin");
    await open("space=ana&view=log");
    expect(await shown()).toMatch(/where she lives.*unreadable\s+Revision 3.*Lives in Paris/s);
  });

  test("one damaged space is shown as that, beside the others and their events", async () => {
    const { service, open, shown, rows, press } = await visit();
    await service.client().space("bo").remember({ text: "Rows" });
    tamper(service, "log.db", "UPDATE events SET clear = '{' WHERE revision = 6");
    await open("");
    expect([await rows(), await shown()]).toEqual([["bo"], expect.stringContaining("A space is damaged")]);
    await open("view=audit");
    expect(await shown()).toMatch(/The store is damaged.*Rows/s);
    await open("prefix=ana&view=audit");
    expect(await shown()).not.toContain("No event matches");
    await press("Export everything");
    await press("Download");
    await soon(shown).toMatch(/nothing was saved.*a space is damaged/);
  });

  test("a key that was destroyed with no event is not taken for an erasure", async () => {
    const { service, berlin, shown } = await visit("space=ana&view=log");
    const tombstone = Buffer.from("erased".padEnd(32, ".")).toString("hex");
    tamper(service, "keys.db", `UPDATE keys SET key = x'${tombstone}' WHERE id = '${berlin.id}'`);
    await soon(shown).toContain("the content of 1 memory is gone, and no erasure in the log accounts for it");
    await soon(shown).toMatch(/remembered\s+Its content is gone/);
    expect(await shown()).not.toMatch(/verified up to|was erased/);
  });

  test("an attestation still holds when only a later event is damaged, and no verdict is shown for other files", async () => {
    const { page, service, ana, press, shown } = await visit("view=attestation");
    const { privateKey, publicKey } = generateKeyPairSync("ed25519");
    const attestation = await service.client().attest({ key: privateKey.export({ type: "pkcs8", format: "pem" }) });
    await ana.remember({ text: "New" });
    tamper(service, "log.db", edit(7, "actor", "someone"));
    const choose = (label, text) =>
      page.getByLabel(label).setInputFiles({ name: "file", mimeType: "text/plain", buffer: Buffer.from(text) });
    await choose("Attestation file", attestation);
    await choose("public key", publicKey.export({ type: "spki", format: "pem" }));
    await press("Check");
    await soon(shown).toMatch(/attestation holds for 1 space.*there is damage/s);

    const held = [];
    await page.route("**/verify", (route) =>
      route.request().postDataJSON().attestation ? held.push(route) : route.continue(),
    );
    await press("Check");
    await soon(() => held.length).toBe(1);
    await choose("Attestation file", "another");
    await held[0].continue();
    await soon(shown).not.toContain("Working…");
    expect(await shown()).not.toContain("attestation holds");
  });

  test("a space that is too large to verify unasked says so, and what is newer than a verification is not covered", async () => {
    const { page, ana, open, shown, press } = await visit();
    // The list of spaces is what tells the console how large they are.
    await page.route("**/v1/spaces", (route) => route.fulfill({ json: { spaces: [{ space: "ana", revision: 1e6 }] } }));
    await open("space=ana");
    await soon(shown).toMatch(/not verified.*only when you ask/);
    await press("Verify");
    await soon(shown).toContain("verified up to revision 6");
    await ana.remember({ text: "New" });
    await soon(shown).toContain("up to revision 6, but not yet the 1 newer event");
  });
});
