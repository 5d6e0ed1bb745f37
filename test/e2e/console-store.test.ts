import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { settled, signIn } from "../support/browser.ts";
import { inBrowser, soon, visit } from "../support/console.ts";
import { DAY, listed, openEmbedded } from "../support/stores.ts";

/** An organisation with a shared space, and two people who were answered from it on different days. */
async function story({ memory, clock }) {
  const [docs, ana] = [memory.space("acme:docs"), memory.space("acme:user:ana")];
  const policy = await docs.remember({ text: "Refunds are never given" }, { actor: "crawler" });
  const messages = ["I live in Paris", "My locker is 1234"].map((text) => ({ role: "user", text }));
  const turns = (await ana.observe({ session: "monday", messages })).results.map(({ id }) => id);
  await ana.remember({ key: "city", text: "Lives in Paris", derivedFrom: [turns[0]] });
  clock.now += DAY;
  await ana.remember({ key: "city", text: "Lives in Oslo" });
  await ana.forget(turns[1], { actor: "bot" });
  await memory.space("acme:user:ana:support").remember({ text: "Lost a parcel" });
  await memory.space("acme:user:anabel").remember({ text: "Rows" });
  for (const name of ["ana", "anabel"]) {
    clock.now += DAY;
    await memory.context([`acme:user:${name}`, "acme:docs"], `Refunds for ${name}?`, {
      trace: true,
      requestId: `req-${name}`,
    });
  }
  return { policy };
}

inBrowser("the console across a store", () => {
  test("a person's spaces are exported whole, and erased after a preview and a typed confirmation", async () => {
    const { page, service, rows, press, shown } = await visit("", { story });
    await page.getByLabel("A person").fill("acme:user:ana");
    await soon(rows).toEqual(["acme:user:ana", "acme:user:ana:support"]);
    await soon(shown).toMatch(/verified 7 events in 2 spaces/);

    await press("Export everything");
    await page.getByLabel("JSON").check();
    const [download] = await Promise.all([page.waitForEvent("download"), press("Download")]);
    const { memories } = JSON.parse(readFileSync(await download.path(), "utf8"));
    expect(memories.map(({ text }) => text)).toEqual([
      "I live in Paris",
      "My locker is 1234",
      "Lives in Paris",
      "Lives in Oslo",
      "Lost a parcel",
    ]);

    const held = () =>
      Promise.all(["ana", "ana:support", "anabel"].map((name) => listed(service.client().space(`acme:user:${name}`))));
    await press("Erase everything");
    await soon(shown).toMatch(/From 2 spaces.*What goes: 5 memories and 1 traced query.*My locker.*Lost a parcel/s);
    await page.getByLabel("To confirm").fill("acme:user");
    await press("Erase for good");
    await soon(shown).toContain("what you typed is not the prefix");
    expect((await held()).flat()).toHaveLength(4);
    await page.getByLabel("To confirm").fill("acme:user:ana");
    await press("Erase for good");
    await soon(shown).toContain("Erased 5 memories in 2 spaces");
    expect(await held()).toEqual([[], [], ["Rows"]]);
  });

  test("a token that covers a part of a prefix is told so, and cannot erase it", async () => {
    const { page, service, press, rows, shown } = await visit("prefix=acme:user:ana", { story });
    await press("Sign out");
    await signIn(page, await service.token("desk", "admin", "acme:user:ana:support"));
    await soon(rows).toEqual(["acme:user:ana:support"]);
    expect(await shown()).toContain("does not cover all of this prefix");
    expect(await page.getByRole("button", { name: "Erase everything" }).isDisabled()).toBe(true);
  });

  test("a token for one space sees nothing under it, and cannot erase it as a prefix", async () => {
    const { page, service, press, rows, shown } = await visit("prefix=acme:user:ana", { story });
    await press("Sign out");
    await signIn(page, (await service.cli("token", "create", "--space", "acme:user:ana", "--role", "admin")).token);
    await soon(rows).toEqual(["acme:user:ana"]);
    expect(await shown()).toContain("does not cover all of this prefix");
    expect(await page.getByRole("button", { name: "Erase everything" }).isDisabled()).toBe(true);
  });

  test("the audit log of a prefix is filtered by actor, type, time and request, and is in words", async () => {
    const { page, open } = await visit("prefix=acme&view=audit", { story });
    const words = () => page.locator(".rows a.stored").allTextContents();
    await page.getByLabel("Actor").fill("bot");
    await soon(words).toEqual(["My locker is 1234"]);
    await page.getByLabel("Actor").fill("");
    await page.getByLabel("Type").selectOption("remembered");
    await page.getByLabel("From").fill("2 Jan 2025");
    await page.getByLabel("Until").fill("2025-01-02");
    await soon(words).toEqual(["Lives in Oslo", "Lost a parcel", "Rows"]);
    await open("prefix=acme:user&view=audit&request=req-anabel");
    expect(await words()).toEqual(["Refunds for anabel?"]);
  });

  test("a memory leads to the answers that relied on it, which are found by time and by request id", async () => {
    const { page, service, policy, open, rows, shown, press } = await visit("", { story });
    await open(`space=acme:docs&view=memory&id=${policy.id}&request=an-earlier-filter`);
    await page.getByRole("link", { name: "All the answers" }).click();
    await soon(rows).toEqual(["Refunds for anabel?", "Refunds for ana?"]);
    expect(await shown()).toMatch(/req-anabel\s+acme:docs\s+acme:user:anabel/);
    await page.getByLabel("Until").fill("2025-01-03");
    await soon(rows).toEqual(["Refunds for ana?"]);
    await page.getByRole("link", { name: "Refunds for ana?" }).click();
    await soon(shown).toMatch(/The agent asked.*Refunds for ana\?.*revision 1,.*acme:user:ana, acme:docs/s);
    await page.getByRole("link", { name: "Repeat it" }).click();
    await soon(shown).toContain("the same memories");

    await open("space=acme:user:anabel&view=answers&request=req-anabel");
    await page.getByRole("link", { name: "Refunds for anabel?" }).click();
    await page.getByRole("link", { name: "Repeat it" }).click();
    await soon(shown).toMatch(/the same memories.*Refunds are never given/s);

    await page.getByRole("link", { name: "acme:docs" }).click();
    await press("Sign out");
    await signIn(page, await service.token("editor", "read", "acme:docs"));
    await soon(shown).toMatch(/your token does not cover.*acme:docs and others.*Refunds are never given/s);
  });

  test("a conversation shows each turn's facts and what is forgotten or outdated, and forgotten memories can be listed", async () => {
    const { page, rows, shown } = await visit("space=acme:user:ana&view=conversations", { story });
    await page.getByRole("link", { name: "monday" }).click();
    await soon(shown).toMatch(
      /outdated\s+I live in Paris\s+fact\s+Lives in Paris\s+superseded.*forgotten\s+My locker is 1234/s,
    );
    await page.getByLabel("Revision").fill("3");
    await soon(shown).toMatch(/UTC\s+I live in Paris\s+fact\s+Lives in Paris\s+user.*UTC\s+My locker/s);

    await page.getByLabel("Revision").fill("");
    await page.getByRole("link", { name: "Memories" }).click();
    await page.getByLabel("Status").selectOption("forgotten");
    await soon(rows).toEqual(["My locker is 1234"]);
  });

  test("the closest name comes first among many that contain it, and Back returns to the filter", async () => {
    const { page, rows } = await visit("", {
      async story({ memory }) {
        const names = [...Array.from({ length: 60 }, (_, index) => `a:support:${index}`), "z:support", "support"];
        for (const name of names) await memory.space(name).remember({ text: "x" });
      },
    });
    await page.getByLabel("Filter spaces").fill("support");
    await soon(async () => (await rows()).slice(0, 3)).toEqual(["support", "z:support", "a:support:0"]);
    await page.getByRole("link", { name: "z:support" }).click();
    await settled(page);
    await page.goBack();
    await soon(() => page.getByLabel("Filter spaces").inputValue()).toBe("support");
  });

  test("an attestation holds for the store that it was made of, and for no other", async () => {
    const { page, service, open, press, shown } = await visit("view=attestation", { story });
    const pair = () =>
      generateKeyPairSync("ed25519", {
        privateKeyEncoding: { type: "pkcs8", format: "pem" },
        publicKeyEncoding: { type: "spki", format: "pem" },
      });
    const { privateKey: key, publicKey } = pair();
    async function check(attestation, pem = publicKey) {
      const file = (text) => ({ name: "file", mimeType: "text/plain", buffer: Buffer.from(text) });
      await page.getByLabel("Attestation file").setInputFiles(file(attestation));
      await page.getByLabel("public key").setInputFiles(file(pem));
      await press("Check");
    }
    const own = await service.client().attest({ key, prefix: "acme:user" });
    await check(own);
    await soon(shown).toMatch(/holds for 3 spaces.*1 space that it does not list/s);
    await check(own, pair().publicKey);
    await soon(shown).toContain("was not signed with this key");
    await check(own, key);
    await soon(shown).toContain("That is the secret key");

    const { memory } = await openEmbedded();
    await memory.space("acme:docs").remember({ text: "Refunds within 30 days" });
    await check(await memory.attest({ key }));
    await soon(shown).toMatch(/does not hold for 1 space.*acme:docs.*rewritten/s);
    await open("prefix=acme:docs&view=attestation");
    await check(own);
    await soon(shown).toContain("lists none of these spaces");
  });
});
