import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { scriptedChat } from "../support/chat.ts";
import { routesOf, startService } from "../support/service.ts";
import { collect, failure, listed } from "../support/stores.ts";

const ANA = "acme:user:ana";
const ROLES = ["read", "write", "admin"];

/** For each route, the least role it must need, and a request that would succeed. Written out here, not read from the product. */
function table({ id, trace, archive, duplicates }) {
  const [query, spaces] = ["secret", [ANA]];
  const onSpace = {
    get: ["read", { id }],
    list: ["read"],
    history: ["read", { id }],
    activity: ["read"],
    snapshot: ["read"],
    diff: ["read", { from: 0 }],
    recall: ["read", { query }],
    context: ["read", { query }],
    profile: ["read"],
    related: ["read", { entity: "Ana" }],
    trace: ["read", { id: trace }],
    usage: ["read", { id }],
    inspect: ["read", { ids: [id] }],
    conversation: ["read", { session: "s" }],
    "last-edit": ["read", { session: "s" }],
    verify: ["read"],
    events: ["read", undefined, "?follow=false"],
    remember: ["write", { memory: { text: "x" } }],
    "remember-many": ["write", { memories: [{ text: "y" }] }],
    observe: ["write", { session: "s", messages: [{ text: "z" }] }],
    revise: ["write", { id, patch: { text: "x" } }],
    "mark-used": ["write", { ids: [id] }],
    forget: ["write", { id }],
    reinstate: ["write", { id }],
    reject: ["write", { id }],
    turns: ["read", { session: "s" }],
    sessions: ["read"],
    "load-checkpoint": ["read", { key: "k" }],
    consolidate: ["read"],
    "save-checkpoint": ["write", { key: "k", value: 1 }],
    "add-document": ["write", { name: "d", text: "x" }],
    extract: ["write", { session: "none" }],
    compress: ["write"],
    merge: ["write", { memories: duplicates, keep: duplicates[0].id }],
    rollback: ["write", { to: 0, dryRun: true }],
    repair: ["admin"],
    erase: ["admin", { ids: [id] }],
    "erase-all": ["admin"],
  };
  return {
    "/v1/recall": ["read", { spaces, query }],
    "/v1/context": ["read", { spaces, query }],
    "/v1/spaces": ["read", { space: ANA }],
    "/v1/status": ["read", { space: ANA }],
    "/v1/verify": ["read", { space: ANA }],
    "/v1/mentions": ["read", { space: ANA, name: "nobody" }],
    "/v1/traces": ["read", { space: ANA }],
    "/v1/explain": ["read", { space: ANA, trace, id }],
    "/v1/news": ["read", { space: ANA }],
    "/v1/erase-all": ["admin", { prefix: ANA, dryRun: true }],
    "/v1/export": ["read", undefined, `?space=${ANA}`],
    "/v1/mcp": ["read", { jsonrpc: "2.0", id: 1, method: "tools/list" }, `?space=${ANA}`],
    "/v1/catch-up": ["write", { space: ANA }],
    "/v1/rebuild": ["admin", { space: ANA }],
    "/v1/retain": ["admin", { space: ANA, rules: [] }],
    "/v1/import": ["admin", archive],
    "/v1/create-token": ["admin", { spaces }],
    ...Object.fromEntries(Object.entries(onSpace).map(([name, row]) => [`/v1/spaces/{space}/${name}`, row])),
  };
}

test("every route refuses no token, a revoked one, too weak a role and a neighbouring prefix, and takes the right one", async () => {
  const { request, token, cli, client } = await startService({ env: (await scriptedChat()).env });
  const [revoked, neighbour, below, ...byRole] = await Promise.all([
    token("revoked", "admin", ANA),
    token("neighbour", "admin", "acme:user:an"),
    token("below", "admin", `${ANA}:notes`),
    ...ROLES.map((role) => token(`${role}er`, role, "acme:user")),
  ]);
  await cli("token", "revoke", "revoked");
  const ana = client().space(ANA);
  const { id } = await ana.remember({ text: "secret" });
  const { trace } = await ana.recall("secret", { trace: true });
  const duplicates = (await ana.rememberMany([{ text: "tea" }, { text: "Tea" }])).results;
  const archive = await text(client().export());
  const rows = table({ id, trace, archive, duplicates });

  const routes = routesOf(await (await request("GET", "/openapi.json", { token: "" })).json());
  const ofTokens = ["/v1/list-tokens", "/v1/revoke-token"];
  const open = ["/healthz", "/readyz", "/openapi.json"];
  expect(routes.map(({ path }) => path).sort()).toEqual(
    [...Object.keys(rows), ...open, ...ofTokens, "/metrics", "/v1/whoami", "/v1/events", "/v1/find-trace"].sort(),
  );
  for (const path of open) expect((await request("GET", path, { token: "" })).status).toBe(200);

  async function statuses(path, tokens) {
    const [, body, search = ""] = rows[path] ?? [];
    const { method } = routes.find((route) => route.path === path);
    const all = [];
    for (const token of tokens) {
      const response = await request(method, path.replace("{space}", ANA) + search, { token, body });
      const answer = await response.text();
      if (!response.ok) expect(answer).not.toContain("secret");
      all.push(response.status);
    }
    return [path, ...all];
  }
  for (const [path, [role]] of Object.entries(rows)) {
    const weak = byRole.slice(0, ROLES.indexOf(role));
    const refused = ["", "annalist_unknown", revoked, neighbour, below, ...weak];
    expect(await statuses(path, refused)).toEqual([path, 401, 401, 401, 403, 403, ...weak.map(() => 403)]);
  }
  expect(await statuses("/metrics", ["", revoked, byRole[2], undefined])).toEqual(["/metrics", 401, 401, 403, 200]);
  for (const path of ofTokens) {
    expect(await statuses(path, ["", revoked, ...byRole.slice(0, 2)])).toEqual([path, 401, 401, 403, 403]);
  }
  const finding = [revoked, neighbour, below, byRole[0]].map((token) =>
    request("POST", "/v1/find-trace", { token, body: { id: trace } }),
  );
  expect((await Promise.all(finding)).map(({ status }) => status)).toEqual([401, 404, 404, 200]);
  for (const token of ["", revoked]) expect((await request("GET", "/v1/events", { token })).status).toBe(401);
  expect(await text(client().export())).toBe(archive);
  for (const [path, [role]] of Object.entries(rows)) {
    expect(await statuses(path, [byRole[ROLES.indexOf(role)]])).toEqual([path, 200]);
  }
});

test.each(["/v1/spaces/ana/erase-all", "/v1/import"])(
  "a token revoked while the body of %s is on its way does nothing",
  async (path) => {
    const { url, token, cli, client } = await startService();
    await client().space("ana").remember({ text: "kept" });
    const body = path.endsWith("import") ? await text(client().export()) : "{}";
    const headers = { authorization: `Bearer ${await token("bot", "admin", "ana")}`, expect: "100-continue" };
    const request = httpRequest(url + path, { method: "POST", headers });
    await once(request, "continue");
    await cli("token", "revoke", "bot");
    expect((await once(request.end(body), "response"))[0].resume().statusCode).toBe(401);
    expect(await listed(client().space("ana"))).toEqual(["kept"]);
  },
);

test("listings, exports and reads of several spaces show only what the token may see", async () => {
  const { token, client } = await startService();
  const names = ["acme", "acme:user", "acme-corp", "jo_e", "jo-e", "%", "*"];
  for (const name of names) {
    await client()
      .space(name)
      .remember({ text: `secret of ${name}` });
  }
  const grants = { acme: ["acme", "acme:user"], jo_e: ["jo_e"], "%": ["%"], "*": ["*"] };
  for (const [index, [prefix, visible]] of Object.entries(grants).entries()) {
    const guest = client({ token: await token(`guest${index}`, "admin", prefix) });
    for (const operation of ["spaces", "status", "verify", "catchUp", "rebuild"]) {
      expect((await guest[operation]()).spaces.map(({ space }) => space)).toEqual(visible);
    }
    expect((await guest.spaces({ prefix: "acme-corp" })).spaces).toEqual([]);
    expect((await text(guest.export())).match(/secret of [^"]+/g)).toEqual(visible.map((name) => `secret of ${name}`));
    await expect(guest.recall([prefix, "acme-corp"], "secret")).rejects.toMatchObject(
      failure("forbidden", "acme-corp"),
    );
  }
});

test("the token's name leads every actor, and a reader cannot write by leaving a trace", async () => {
  const { token, client } = await startService();
  const ana = client({ token: await token("bot", "write", "ana") }).space("ana");
  await ana.remember({ text: "one" });
  await ana.remember({ text: "two" }, { actor: "admin" });
  await ana.context("one", { trace: true, actor: "admin" });
  expect((await collect(ana.events())).map(({ actor }) => actor)).toEqual(["bot", "bot/admin", "bot/admin"]);

  const reader = client({ token: await token("reader", "read", "ana") });
  for (const read of [
    () => reader.space("ana").recall("one", { trace: true }),
    () => reader.context(["ana"], "one", { trace: true }),
  ]) {
    await expect(read()).rejects.toMatchObject(failure("forbidden", "write"));
  }
  expect(await listed(reader.space("ana"))).toEqual(["one", "two"]);
  await expect(token("bot", "admin", "ana")).rejects.toThrow();
  await expect(token("bot/admin", "admin", "ana")).rejects.toThrow();
});
