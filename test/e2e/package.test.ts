import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { connect } from "annalist/client";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { launchBrowser, signIn } from "../support/browser.ts";
import { environmentOf, INSTALLERS, runner, userEnvironment } from "../support/installers.ts";
import { optional } from "../support/optional.ts";
import { ROOT } from "../support/processes.ts";

const PROGRAM = `
import { AnnalistError, type Memory, openMemory } from "annalist";
import { connect } from "annalist/client";
const memory = await openMemory({ waitMs: Infinity });
const ana = memory.space("ana");
await ana.rememberMany([{ text: "Has a beagle" }, { text: "Works as a nurse" }]);
const found: Memory | undefined = (await ana.recall("does she own a dog?")).hits[0]?.memory;
// @ts-expect-error: the types know the options
const error = await ana.list({ limt: 1 }).catch((error: unknown) => error);
console.log(found?.text, error instanceof AnnalistError && error.code);
const remote = await connect({ url: "http://localhost", token: "t" }).space("ana").list({ limit: 0 }).catch((error: unknown) => error);
console.log(remote instanceof AnnalistError, (await ana.context("dog")).tokens > 0);
await memory.close();
`;

optional("ANNALIST_TEST_PACKAGE", "the npm registry, the model and Chromium", "the packed package", () => {
  let tarball = "";
  beforeAll(async () => {
    const [{ filename }] = JSON.parse(await runner(ROOT)("npm", "pack", "--json", "--pack-destination", ".servers"));
    tarball = join(ROOT, ".servers", filename);
  }, 300_000);
  afterAll(() => rmSync(tarball));

  function emptyProject() {
    const cwd = temporaryFolder();
    writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
    return cwd;
  }

  test.each(INSTALLERS)(
    "installs with $manager $version on Node $node, with no compiler, and remembers and recalls",
    async (installer) => {
      const run = runner(emptyProject(), await environmentOf(installer));
      expect(await run("node", "--version")).toMatch(`v${installer.node}`);
      expect(await run(installer.manager, "--version")).toMatch(new RegExp(`^${installer.version}\\.`));
      await run(installer.manager, "add", tarball);
      await run("node_modules/.bin/annalist", "remember", "ana", "Has a beagle");
      expect(await run("node_modules/.bin/annalist", "recall", "ana", "does she own a dog?")).toContain("Has a beagle");
    },
    600_000,
  );

  test("in an empty project, the library with its types, the command line and the console work, semantic recall included", async () => {
    const [cwd, env] = [emptyProject(), userEnvironment()];
    const run = runner(cwd);
    writeFileSync(join(cwd, "main.ts"), PROGRAM);
    await run("npm", "install", tarball);
    const { packages } = JSON.parse(readFileSync(join(cwd, "package-lock.json"), "utf8"));
    expect(Object.keys(packages).filter((name) => packages[name].hasInstallScript)).toEqual([]);
    const [megabytes] = (await run("du", "-sm", "node_modules")).split("\t");
    expect(Number(megabytes)).toBeLessThan(220);
    await run("node", `${ROOT}node_modules/typescript/bin/tsc`, "--strict", "--module", "nodenext", "main.ts");
    expect(await run("node", "main.js")).toBe("Has a beagle invalid\ntrue true\n");
    const server = spawn("node", ["node_modules/.bin/annalist", "serve", "--port", "0", "--json"], { cwd, env });
    onTestFinished(() => void server.kill());
    const { url, tokenFile } = JSON.parse((await once(createInterface(server.stdout), "line"))[0]);
    const token = readFileSync(tokenFile, "utf8").trim();
    expect((await connect({ url, token }).space("ana").recall("a pet")).hits[0].memory.text).toBe("Has a beagle");
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(`${url}/#space=ana&query=a+pet`);
    await signIn(page, token);
    expect(await page.locator("ol > li").first().textContent()).toMatch(/^Has a beagle.*similar meaning/);
    expect(await run("npx", "--no", "annalist", "recall", "ana", "a job in a hospital", "--limit", "1")).toContain(
      "Works as a nurse",
    );
  }, 900_000);
});
