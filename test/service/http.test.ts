import { createReadStream, rmSync } from "node:fs";
import { text } from "node:stream/consumers";
import { Validator } from "@seriousme/openapi-schema-validator";
import { verifyArchive } from "annalist";
import { expect, test } from "vitest";
import { startService } from "../support/service.ts";
import { bytesIn, collect, failure, listed } from "../support/stores.ts";

const ANA = "/v1/spaces/acme:user:ana";

test("the first start issues an admin token, once, stores only its hash, and listens on loopback", async () => {
  const first = await startService();
  expect([first.admin, first.url]).toEqual([
    expect.stringMatching(/^annalist_/),
    expect.stringMatching(/^http:\/\/127\.0\.0\.1:/),
  ]);
  rmSync(first.tokenFile);
  expect(bytesIn(first.dir).includes(first.admin.slice(9))).toBe(false);
  expect(JSON.stringify(await first.cli("token", "list"))).toMatch(
    /^\{"tokens":\[\{"name":"admin","role":"admin","prefixes":"all","createdAt":"[^"]+"\}\]\}$/,
  );
  first.child.kill("SIGINT");
  expect(await first.exited).toEqual([0, null]);
  const second = await first.restart();
  expect([second.tokenFile, await second.client().spaces()]).toEqual([undefined, { spaces: [] }]);
  await expect(second.restart()).rejects.toThrow("EADDRINUSE");
});

test("plain fetch writes with an Idempotency-Key, pages with a cursor, and gets errors as problems", async () => {
  const { request } = await startService();
  const post = async (path, body, headers) => (await request("POST", ANA + path, { body, headers })).json();
  const first = await post("/remember", { memory: { text: "one" } }, { "idempotency-key": "k" });
  expect(await post("/remember", { memory: { text: "one" } }, { "idempotency-key": '"k"' })).toEqual(first);
  await post("/remember-many", { memories: [{ text: "two" }] });
  const { memories, cursor } = await post("/list", { limit: 1 });
  expect([...memories, ...(await post("/list", { cursor })).memories]).toMatchObject([
    { text: "one" },
    { text: "two" },
  ]);
  expect((await post("/list")).memories).toHaveLength(2);

  const response = await request("POST", `${ANA}/remember`, {
    body: { memory: { text: "other" } },
    headers: { "idempotency-key": "k" },
  });
  expect([response.status, response.headers.get("content-type")]).toEqual([409, "application/problem+json"]);
  expect(await response.json()).toEqual({
    title: "Conflict",
    status: 409,
    code: "conflict",
    detail: expect.stringContaining("idempotencyKey"),
  });
  expect(await post("/list?limit=1")).toMatchObject({ status: 400, code: "invalid" });
  expect((await request("HEAD", `${ANA}/events`)).status).toBe(405);
  expect((await request("POST", "/v1/mcp?space=a", { body: [{ jsonrpc: "2.0", id: 1, method: "ping" }] })).status).toBe(
    400,
  );
  expect(await post("/nothing")).toMatchObject({ status: 404, code: "not_found" });
});

test("any space's name survives the URL", async () => {
  const client = (await startService()).client();
  const names = ["%", "*", "a/b", "a%2Fb", "a?b#c", "a b+c", "北京", "...", "a\\b", "a:..", "../../metrics"];
  for (const name of names) await client.space(name).remember({ text: name });
  for (const name of names) {
    expect(await listed(client.space(name))).toEqual([name]);
    expect(await collect(client.space(name).events())).toMatchObject([{ space: name }]);
    expect(await verifyArchive(client.export({ space: name }))).toMatchObject({ spaces: [{ space: name }] });
  }
});

test("an archive streams out of one server and into another, and a damaged one is the caller's fault", async () => {
  const [from, to] = await Promise.all([startService(), startService()]);
  const [source, target] = [from.client(), to.client()];
  await source.space("ana").rememberMany(Array.from({ length: 1000 }, (_, index) => ({ text: `note ${index}` })));
  const archive = await text(source.export());
  const refused = await to.request("POST", "/v1/import", { body: archive.replace("note 5", "note 6") });
  expect(await refused.json()).toMatchObject({
    status: 422,
    code: "corrupt",
    detail: expect.stringContaining("line 8"),
  });
  await expect(target.import(Buffer.from(archive.replace("note 0", "note 1")))).rejects.toMatchObject(
    failure("corrupt", "line 3"),
  );
  await expect(target.import(createReadStream("absent.jsonl"))).rejects.toMatchObject(
    failure("not_found", "cannot read the source"),
  );
  expect(await target.import(source.export())).toMatchObject({ spaces: 1, imported: 1000, skipped: 0 });
  expect(await text(target.export())).toBe(archive);
  await expect(text(source.export({ space: "nobody" }))).rejects.toMatchObject(failure("not_found"));
});

test("the description is valid OpenAPI, and has every operation of the library", async () => {
  const { request, client } = await startService();
  const description = await (await request("GET", "/openapi.json", { token: "" })).json();
  expect(await new Validator().validate(structuredClone(description))).toEqual({ valid: true });
  const methods = (object) =>
    object === Object.prototype
      ? []
      : [...Object.getOwnPropertyNames(object), ...methods(Object.getPrototypeOf(object))];
  const routes = (object, base) =>
    methods(Object.getPrototypeOf(object))
      .filter((name) => !["constructor", "space", "project", "attest", "close"].includes(name))
      .map((name) => `${base}/${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`);
  const expected = [...routes(client(), "/v1"), ...routes(client().space("a"), "/v1/spaces/{space}"), "/v1/mcp"];
  expect(
    Object.keys(description.paths)
      .filter((path) => path.startsWith("/v1"))
      .sort(),
  ).toEqual(expected.sort());
  expect(description.components.schemas.DiffRequest.required).toEqual(["from"]);
  expect(description.components.schemas.RememberRequest.properties.memory.properties.text).toMatchObject({
    maxLength: 100_000,
  });
});
