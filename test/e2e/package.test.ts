import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { connect } from "annalist/client";
import { expect, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { launchBrowser, signIn } from "../support/browser.ts";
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
  test("in an empty project, the library with its types, the command line and the console work, semantic recall included", async () => {
    const cwd = temporaryFolder();
    // A user's shell has none of the settings that npm passes to this project's scripts.
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^(npm_|ANNALIST_(?!CACHE_DIR))/.test(name)),
    );
    const run = async (command, ...args) => (await promisify(execFile)(command, args, { cwd, env })).stdout;
    // SQLite's installer takes this for the prebuilt binary, which spares minutes where that cannot be downloaded.
    const sqlite = `${ROOT}node_modules/better-sqlite3`;
    const { version } = JSON.parse(readFileSync(`${sqlite}/package.json`, "utf8"));
    const prebuilt = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
    await run("tar", "-czf", prebuilt, "-C", sqlite, "build/Release/better_sqlite3.node");
    env.npm_config_better_sqlite3_local_prebuilds = cwd;
    const [{ filename }] = JSON.parse(await run("npm", "pack", "--json", ROOT));
    writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
    writeFileSync(join(cwd, "main.ts"), PROGRAM);
    await run("npm", "install", `./${filename}`);
    const [megabytes] = (await run("du", "-sm", "node_modules")).split("\t");
    expect(Number(megabytes)).toBeLessThan(220);
    await run("node", `${ROOT}node_modules/typescript/bin/tsc`, "--strict", "--module", "nodenext", "main.ts");
    expect(await run("node", "main.js")).toBe("Has a beagle invalid\ntrue true\n");
    const server = spawn("node", ["node_modules/.bin/annalist", "serve", "--port", "0", "--json"], { cwd, env });
    onTestFinished(() => void server.kill());
    const { url, token } = JSON.parse((await once(createInterface(server.stdout), "line"))[0]);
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
