import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { backends } from "./backends.ts";
import { launchBrowser, settled, signIn } from "./browser.ts";
import { optional } from "./optional.ts";
import { startService } from "./service.ts";
import { archiveOf, DAY, stillClock, storeOn } from "./stores.ts";

const PATIENCE_MS = 20_000;

export const soon = (read) => expect.poll(read, { timeout: PATIENCE_MS });

let shared: Browser;

/** A suite whose tests may call `visit`. */
export function inBrowser(title: string, suite: () => void) {
  optional("ANNALIST_TEST_BROWSER", "Chromium and Firefox on the path", title, () => {
    beforeAll(async () => {
      shared = await launchBrowser();
    }, 120_000);
    afterAll(() => shared?.close());
    suite();
  });
}

/** A month of Ana's life. */
export async function aMonth({ ana, clock }) {
  const paris = await ana.remember({ key: "city", text: "Lives in Paris", validFrom: "2020-01-01" });
  clock.now += 20 * DAY;
  const { results } = await ana.observe({ session: "s", messages: [{ text: "We moved" }, { text: "Nice" }] });
  const move = { key: "city", text: "Lives in Berlin", derivedFrom: [results[0].id] };
  const berlin = await ana.remember(move, { actor: "bot", reason: "she moved" });
  clock.now += 10 * DAY;
  const { trace } = await ana.recall("where she lives", { trace: true });
  await ana.markUsed(berlin.id, { trace });
  return { paris, berlin, trace };
}

/** A server that holds what `story` wrote from the start of 2025, and a browser that has signed in to it. */
export async function visit(fragment = "space=ana", { story = aMonth, env = {}, browser = shared, ...options } = {}) {
  const clock = stillClock("2025-01-01T00:00:00Z");
  const then = await storeOn(backends[0].create(), { clock });
  const told = await story({ ...then, clock });

  const service = await startService({ env });
  await service.client().import(Buffer.from(await archiveOf(then.memory)));
  /** Another browser profile, signed in with a token. `url` is where it finds the console. */
  async function signedIn(token: string, fragment: string, { url = service.url, ...options } = {}) {
    const context = await browser.newContext(options);
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const strays = [];
    page.on("pageerror", (error) => strays.push(error.message));
    page.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && strays.push(message.text()));
    page.on("request", (request) => request.url().includes(url) || strays.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      expect(strays).toEqual([]);
    });
    const open = async (fragment) => {
      // A click saves what was just typed into the URL, where it would otherwise land after the new address.
      await page.evaluate(() => document.body.click());
      await page.goto(`${url}/#${fragment}`);
      await page.reload();
      await settled(page);
    };
    const response = await page.goto(`${url}/#${fragment}`);
    await signIn(page, token);
    await settled(page);
    return {
      ...{ page, open, response },
      rows: () => page.locator(".rows > li > a").allTextContents(),
      shown: () => page.locator("main").innerText(),
      dialog: () => page.getByRole("dialog").innerText(),
      press: (name) => page.getByRole("button", { name }).last().click(),
      follow: (name) => page.getByRole("link", { name }).first().click(),
    };
  }
  const first = await signedIn(service.admin, fragment, options);
  return { ...first, service, signedIn, ...told, ana: service.client().space("ana") };
}

/** Runs checks that share one server, in order. Each that fails is reported under its title, and the rest still run. */
export async function inTurn(checks: Record<string, () => Promise<unknown>>) {
  for (const [title, check] of Object.entries(checks)) {
    await check().catch((error) =>
      expect.soft(`${error.message}\n${error.cause?.message ?? ""}`, title).toBe("no error"),
    );
  }
}

export function tamper({ dir }, file: string, sql: string) {
  const db = new DatabaseSync(join(dir, file));
  db.exec("PRAGMA busy_timeout = 10000");
  expect(db.prepare(sql).run().changes).toBeGreaterThan(0);
  db.close();
}
