import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { connect } from "annalist/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { CLI, environment, startNode } from "../support/processes.ts";
import { startService } from "../support/service.ts";
import { shell } from "../support/shell.ts";
import { collect, DAY, failure, listed } from "../support/stores.ts";

const [ANA, DIARY] = ["acme:ana", "acme:ana:diary"];

describe("token create", () => {
  async function withToken(...flags) {
    const service = await startService();
    for (const space of [ANA, DIARY])
      await service
        .client()
        .space(space)
        .remember({ text: `Tea in ${space}` });
    const { token } = await service.cli("token", "create", ...flags);
    return { ...service, token, guest: service.client({ token }) };
  }

  test("--space gives that one space, for reading", async () => {
    const { guest } = await withToken("--space", ANA);
    expect(await listed(guest.space(ANA))).toEqual([`Tea in ${ANA}`]);
    await expect(guest.space(DIARY).list()).rejects.toMatchObject(failure("forbidden", DIARY));
    await expect(guest.space(ANA).remember({ text: "x" })).rejects.toMatchObject(failure("forbidden", "write"));
    expect(await guest.whoami()).toEqual({ name: expect.any(String), role: "read", prefixes: [], spaces: [ANA] });
  });

  test("--prefix gives the spaces under it too, and still only for reading", async () => {
    const { guest } = await withToken("--prefix", ANA);
    expect(await listed(guest.space(DIARY))).toEqual([`Tea in ${DIARY}`]);
    await expect(guest.space(DIARY).remember({ text: "x" })).rejects.toMatchObject(failure("forbidden", "write"));
  });

  test("an admin of one space neither learns of the spaces under it nor changes them", async () => {
    const { guest, client, request, token } = await withToken("--space", ANA, "--role", "admin");
    const [scope, rules] = [{ prefix: ANA }, [{ action: "erase", olderThanDays: 1e-9 }]];
    for (const answer of [
      ...["spaces", "status", "verify", "catchUp", "rebuild"].map((name) => () => guest[name](scope)),
      () => guest.mentions("Tea", scope),
      () => collect(guest.events(scope)),
      () => text(guest.export(scope)),
      () => guest.space(ANA).eraseAll({ dryRun: true }),
      () => guest.retain({ ...scope, rules }),
    ]) {
      const said = JSON.stringify(await answer());
      expect([said.includes(ANA), said.includes("diary")], said).toEqual([true, false]);
    }
    expect(await guest.space(ANA).eraseAll()).not.toHaveProperty("spacesLeft");

    const archive = await text(client().export(scope));
    const mem0 = JSON.stringify({
      results: [
        { id: "1", memory: "Planted", user_id: "diary" },
        { id: "2", memory: "Planted", user_id: "bo" },
      ],
    });
    for (const refused of [
      () => guest.eraseAll(scope),
      () => guest.eraseAll({ ...scope, dryRun: true }),
      () => guest.recall([ANA, DIARY], "tea"),
      () => guest.import(Buffer.from(archive)),
      () => guest.import(Buffer.from(mem0), { space: ANA }),
    ]) {
      await expect(refused()).rejects.toMatchObject(failure("forbidden"));
    }
    const body = { jsonrpc: "2.0", id: 1, method: "tools/list" };
    expect((await request("POST", `/v1/mcp?space=${DIARY}`, { token, body })).status).toBe(403);
    expect((await request("GET", "/metrics", { token })).status).toBe(403);
    expect(await listed(client().space(DIARY))).toEqual([`Tea in ${DIARY}`]);
  });

  test("--expires takes a duration, a time, or a date that ends in the store's zone", async () => {
    const { json, run, out } = shell({ ANNALIST_TIME_ZONE: "America/Los_Angeles" });
    const create = (expires) => json("token", "create", "--space", ANA, "--expires", expires);
    const { createdAt, expiresAt } = await create("30d");
    expect(Date.parse(expiresAt) - Date.parse(createdAt)).toBe(30 * DAY);
    expect((await create("2099-06-01T09:30+02:00")).expiresAt).toBe("2099-06-01T07:30:00.000Z");
    // The clocks go back on this day, so it has 25 hours.
    expect((await create("2099-11-01")).expiresAt).toBe("2099-11-02T07:59:59.999Z");
    expect(await out("token", "list")).toContain("2099-11-02T07:59:59.999Z");
    for (const expires of ["30", "0d", "1y", "2020-01-01", "2099-02-30", "2099-06-01T09:30", ""]) {
      const { code, stderr } = await run("token", "create", "--space", ANA, "--expires", expires);
      expect([expires, code, stderr]).toEqual([expires, 2, expect.stringContaining("expires: ")]);
    }
  });
});

describe("the first serve", () => {
  async function outputOf(child) {
    const warnings = text(child.stderr);
    const lines = [];
    for await (const line of createInterface(child.stdout)) if (lines.push(line) && line.includes("http://")) break;
    const said = lines.join("\n");
    const whoami = (token) => connect({ url: said.match(/http:[\d./:]+/)[0], token }).whoami();
    return { said, whoami, stop: () => child.kill() && warnings };
  }
  const serve = (dir, flags = [], env = {}) =>
    outputOf(startNode([CLI, "serve", "--port", "0", "--dir", dir, ...flags], { env }));

  function onTerminal(dir, flags, env) {
    const command = `exec "${process.execPath}" "${CLI}" serve --port 0 --dir "${dir}" ${flags}`;
    const child = spawn("script", ["-qc", command, "/dev/null"], { env: environment(env) });
    const closed = once(child, "close");
    onTestFinished(async () => void (child.kill() && (await closed)));
    return outputOf(child);
  }

  test.each([[[]], [["--json"]]])("piped, with the flags %j, it names a file for the owner alone", async (flags) => {
    const dir = temporaryFolder();
    const file = join(dir, "admin-token");
    const { said, whoami, stop } = await serve(dir, flags);
    expect(said).not.toMatch(/annalist_[\w-]{43}/);
    expect([said.includes(file), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
    const token = readFileSync(file, "utf8");
    expect(await whoami(token)).toEqual({ name: "admin", role: "admin", prefixes: "all" });
    expect(await stop()).not.toContain(token.trim());
    expect([(await serve(dir, flags)).said.includes(file), readFileSync(file, "utf8")]).toEqual([false, token]);
  });

  // This `script` is util-linux's.
  test.runIf(process.platform === "linux")(
    "on a terminal it shows the token, unless JSON or a file is asked for",
    async () => {
      const dir = temporaryFolder();
      const { said, whoami } = await onTerminal(dir, "");
      expect(await whoami(said.match(/annalist_\S+/)[0])).toMatchObject({ name: "admin" });
      expect(existsSync(join(dir, "admin-token"))).toBe(false);
      for (const [flags, env] of [["--json"], ["", { ANNALIST_ADMIN_TOKEN_FILE: join(dir, "admin-token") }]]) {
        const { said } = await onTerminal(temporaryFolder(), flags, env);
        expect([said.includes("admin-token"), /annalist_[\w-]{43}/.test(said)]).toEqual([true, false]);
      }
    },
  );

  test("if the file cannot be written it says so, and the next start issues the token", async () => {
    const dir = temporaryFolder();
    writeFileSync(join(dir, "not-a-folder"), "");
    const first = await serve(dir, [], { ANNALIST_ADMIN_TOKEN_FILE: join(dir, "not-a-folder/token") });
    expect(first.said + (await first.stop())).toMatch(/^Listening.*no admin token was created/);
    const { whoami } = await serve(dir);
    expect(await whoami(readFileSync(join(dir, "admin-token"), "utf8"))).toMatchObject({ name: "admin" });
  });

  test.each([
    ["a file that all can read", (path) => writeFileSync(path, "stale", { mode: 0o644 })],
    ["a folder", mkdirSync],
  ])("with %s in the way, the token still reaches the owner alone", async (_, obstruct) => {
    const dir = temporaryFolder();
    obstruct(join(dir, "admin-token"));
    const { said, whoami } = await serve(dir, ["--json"]);
    const { tokenFile } = JSON.parse(said);
    expect(statSync(tokenFile).mode & 0o777).toBe(0o600);
    expect(await whoami(readFileSync(tokenFile, "utf8"))).toMatchObject({ name: "admin" });
  });

  test("servers that start together leave one file, whose token works", async () => {
    const dir = temporaryFolder();
    const [{ whoami }] = await Promise.all([serve(dir), serve(dir), serve(dir)]);
    expect(readdirSync(dir).filter((name) => name.startsWith("admin-token"))).toEqual(["admin-token"]);
    expect(await whoami(readFileSync(join(dir, "admin-token"), "utf8"))).toMatchObject({ name: "admin" });
  });
});
