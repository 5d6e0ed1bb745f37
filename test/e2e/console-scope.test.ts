import { generateKeyPairSync } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { settled, signIn } from "../support/browser.ts";
import { inBrowser, inTurn, soon, tamper, visit } from "../support/console.ts";
import { listed } from "../support/stores.ts";

const notes = (count, name = "note") => Array.from({ length: count }, (_, index) => ({ text: `${name} ${index}` }));
const changeActor = (where) => `UPDATE events SET clear = json_set(clear, '$.actor', 'someone') WHERE ${where}`;
const fromTheEnd = (count) => `position = (SELECT max(position) FROM events) - ${count}`;

/** A shared space, and people who were answered from it. */
async function story({ memory }) {
  await memory.space("acme:docs").remember({ text: "Refunds take a week" });
  const traces = {};
  for (const name of ["ana", "bo", "cy"]) {
    const space = `acme:user:${name}`;
    await memory.space(space).rememberMany(notes(name === "ana" ? 12 : 1, `${name}'s note`));
    traces[name] = (await memory.context([space, "acme:docs"], `Refunds for ${name}?`, { trace: true })).trace;
  }
  return { traces };
}

inBrowser("the scope of what the console does", () => {
  test("each action is of what the page shows, and is offered only to a token that may do it", async () => {
    const { page, service, signedIn, traces, open, press, follow, shown, dialog } = await visit("", { story });
    const store = service.client();
    const tokenFor = async (scope) => (await store.createToken(scope)).token;
    const isOffered = (on, name) => on.getByRole("button", { name, disabled: false }).count();
    async function exported(on = page) {
      await on.getByLabel("JSON").check();
      const [file] = await Promise.all([on.waitForEvent("download"), on.getByText("Download").click()]);
      return JSON.parse(readFileSync(await file.path(), "utf8"));
    }
    const pem = { format: "pem" };
    const pair = () =>
      generateKeyPairSync("ed25519", {
        privateKeyEncoding: { ...pem, type: "pkcs8" },
        publicKeyEncoding: { ...pem, type: "spki" },
      });
    const { privateKey, publicKey } = pair();
    const attestation = await store.attest({ key: privateKey });
    async function check(...texts) {
      for (const [index, text] of texts.entries()) {
        const file = { name: "file", mimeType: "text/plain", buffer: Buffer.from(text) };
        await page.locator("[type=file]").nth(index).setInputFiles(file);
      }
      await press("Check");
    }

    await inTurn({
      async "a prefix that is typed is the scope of the export, whose dialog names it"() {
        await page.getByLabel("A person").fill("acme:user:bo");
        await press("Export everything");
        const title = await dialog();
        expect((await exported()).memories.map(({ text }) => text)).toEqual(["bo's note 0"]);
        expect(title).toContain("Export everything under acme:user:bo");
      },
      async "a list that is filtered by name is not exported whole"() {
        await open("name=bo");
        expect(await isOffered(page, "Export everything")).toBe(0);
      },
      async "a person's export has what they asked across spaces"() {
        await open("prefix=acme:user:ana");
        await press("Export everything");
        expect((await exported()).queries).toMatchObject([{ query: "Refunds for ana?" }]);
      },
      async "a secret key is sent as neither file"() {
        await open("view=attestation");
        const sent = [];
        page.on("request", (request) => sent.push(request.postData()));
        await check(privateKey, publicKey);
        await page.getByRole("alert").waitFor();
        expect(sent.join()).not.toContain("PRIVATE KEY");
        expect(await shown()).toContain("That is the secret key");
      },
      async "an attestation under a prefix names the spaces that it skipped"() {
        await open("prefix=acme:user&view=attestation");
        await check(attestation, publicKey);
        await soon(shown).toMatch(/holds for 3 spaces.*Not checked: 1 attested space outside acme:user\s+acme:docs/s);
      },
      async "the wrong key is not the server's error"() {
        await open("view=attestation");
        const answer = page.waitForResponse((response) => response.request().postData()?.includes("PUBLIC KEY"));
        await check(attestation, pair().publicKey);
        expect((await answer).status()).toBe(422);
        await soon(shown).toContain("was not signed with this key");
      },
      async "a mistyped prefix cannot be erased"() {
        await open("prefix=acme:user:anna");
        await soon(shown).toContain("Nothing is there");
        expect(await isOffered(page, "Erase everything")).toBe(0);
      },
      async "a preview has every memory, and an erasure takes none that it did not show"() {
        await open("prefix=acme:user:ana");
        await press("Erase everything");
        await soon(dialog).toContain("ana's note 11");
        await store.space("acme:user:ana:new").remember({ text: "Came late" });
        await page.getByLabel("To confirm").fill("acme:user:ana");
        await press("Erase for good");
        await soon(dialog).toMatch(/Came late.*has changed/s);
        expect(await listed(store.space("acme:user:ana"))).toHaveLength(12);
      },
      async "a reader of one space of a trace is led to no other, and cannot repeat it"() {
        const token = await tokenFor({ spaces: ["acme:user:bo"] });
        const reader = await signedIn(token, `space=acme:user:bo&view=trace&id=${traces.bo}`);
        expect(await reader.shown()).toContain("bo's note 0");
        expect(await reader.shown()).not.toMatch(/acme:docs|Repeat it/);
        await reader.page.close();
      },
      async "a token for a prefix is told its scope, and offered only the export that it can make"() {
        const own = await signedIn(await tokenFor({ prefixes: ["acme:user:bo"] }), "prefix=acme:docs");
        await soon(() => isOffered(own.page, "Export everything")).toBe(0);
        await own.open("");
        expect(await own.page.locator("h1").innerText()).toBe("Your spaces: acme:user:bo");
        await own.press("Export everything");
        expect((await exported(own.page)).memories).toHaveLength(1);
        await own.page.close();
      },
      async "a tab that signed out stays so, whatever another has saved"() {
        const reader = await signedIn(await tokenFor({ prefixes: ["acme"] }), "");
        const admin = await reader.page.context().newPage();
        await admin.goto(service.url);
        await admin.getByLabel("Stay signed in").check();
        await signIn(admin, service.admin);
        await settled(admin);
        await reader.press("Sign out");
        await reader.page.reload();
        await soon(reader.shown).toContain("Access token");
        await reader.page.context().close();
      },
      async "going back closes a dialog"() {
        await open("space=acme:docs&asOf=1");
        await page.goto(`${service.url}/#space=acme:user:bo`);
        await follow("bo's note 0");
        await press("Forget");
        await page.evaluate("history.go(-2)");
        await soon(shown).toContain("Refunds take a week");
        await soon(() => page.getByRole("dialog").count()).toBe(0);
      },
      async "the notice of an erasure outlives going back"() {
        await open("");
        await page.goto(`${service.url}/#prefix=acme:user:cy`);
        await press("Erase everything");
        await soon(dialog).toContain("cy's note 0");
        await page.getByLabel("To confirm").fill("acme:user:cy");
        await press("Erase for good");
        await soon(shown).toContain("Erased 1 memory");
        await page.goBack();
        await soon(shown).toMatch(/Erased 1 memory.*acme:docs/s);
      },
      async "a space that is erased while its page is open is not called damaged"() {
        const eve = store.space("acme:user:eve");
        await eve.rememberMany(notes(2));
        const own = await signedIn(await tokenFor({ prefixes: [eve.name] }), `space=${eve.name}`);
        await soon(own.shown).toContain("verified up to revision 2");
        await eve.eraseAll();
        await eve.remember({ text: "Starts again" });
        await soon(own.shown).toMatch(/verified up to revision 1.*Starts again/s);
        await own.page.close();
      },
      async "a damaged space does not keep the others from being previewed"() {
        await store.space("acme:user:di").remember({ text: "Rows" });
        tamper(service, "log.db", `UPDATE events SET clear = '{' WHERE ${fromTheEnd(0)}`);
        await open("prefix=acme:user");
        await press("Erase everything");
        await soon(dialog).toMatch(/cannot be previewed.*acme:user:di.*bo's note 0/s);
      },
    });
  });

  test("in a store that is too large to verify unasked, open pages follow erasures and damage", async () => {
    const { page, service, open, press, follow, rows, shown, dialog } = await visit("", { story });
    const store = service.client();
    await Promise.all(notes(200).map((note, index) => store.space(`crowd:${index}`).remember(note)));
    const verdict = () => page.getByLabel("Verification").innerText();

    await inTurn({
      async "a shared space's page loses the query of a person who is erased"() {
        await open("space=acme:docs&view=answers");
        expect(await shown()).toContain("Refunds for ana?");
        await store.eraseAll({ prefix: "acme:user:ana" });
        await soon(shown).not.toMatch(/Refunds for ana|user:ana/);
      },
      async "the audit log loses what is erased"() {
        await open("view=audit");
        expect(await shown()).toContain("bo's note 0");
        await store.eraseAll({ prefix: "acme:user:bo" });
        await soon(shown).not.toMatch(/bo's note|user:bo/);
      },
      async "a dialog loses what is erased"() {
        const cy = store.space("acme:user:cy");
        const [{ id }] = (await cy.list()).memories;
        await open(`space=acme:user:cy&view=memory&id=${id}`);
        await press("Forget");
        await soon(dialog).toContain("cy's note 0");
        await cy.erase(id);
        await soon(shown).not.toContain("cy's note");
      },
      async "a filter finds a space that was made since"() {
        await open("name=newcomer");
        await store.space("crowd:newcomer").remember({ text: "Hello" });
        await soon(rows).toEqual(["crowd:newcomer"]);
      },
      async "the intact events of a damaged batch show"() {
        await store.space("batch").rememberMany(notes(20));
        await store.catchUp({ space: "batch" });
        tamper(service, "log.db", changeActor(fromTheEnd(1)));
        await open("space=batch&view=log");
        expect([await page.getByText("unreadable").count(), await page.locator(".rows a.stored").count()]).toEqual([
          1, 19,
        ]);
      },
      async "damage near the end of a verified space shows on every page, and after coming back"() {
        const big = store.space("big");
        for (let batch = 0; batch < 21; batch++) await big.rememberMany(notes(1000));
        await store.catchUp({ space: "big" });
        await open("space=big");
        await press("Verify");
        await soon(verdict).toContain("verified up to revision 21,000");
        tamper(service, "log.db", changeActor("revision = 20990"));
        await big.remember({ text: "One more" });
        await soon(verdict).toMatch(/damaged.*event 20990/s);
        await follow("Log");
        await soon(shown).toContain("unreadable");
        expect(await shown()).not.toContain("live");
        for (const fragment of ["", "space=big&view=profile"]) {
          await open(fragment);
          expect(await verdict()).toMatch(/damaged.*event 20990/s);
        }
      },
    });
  });
});
