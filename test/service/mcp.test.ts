import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as OldHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { countTokens } from "gpt-tokenizer-4/encoding/o200k_base";
import { describe, expect, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { CLI, environment, finished, startNode } from "../support/processes.ts";
import { startService } from "../support/service.ts";
import { listed, openEmbedded } from "../support/stores.ts";

const about = { name: "test", version: "1" };
const clients = {
  "2025-11-25": { create: () => new OldClient(about), Stdio: OldStdio, Http: OldHttp },
  "2026-07-28": {
    create: () => new Client(about, { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
    Stdio: StdioClientTransport,
    Http: StreamableHTTPClientTransport,
  },
};

const transports = {
  async stdio({ Stdio }, dir, readOnly) {
    const args = [
      CLI,
      "mcp",
      "--dir",
      dir,
      "--space",
      "acme:ana",
      "--space",
      "acme:docs",
      ...(readOnly ? ["--read-only"] : []),
    ];
    return new Stdio({ command: process.execPath, args, env: environment(), stderr: "ignore" });
  },
  async "streamable HTTP"({ Http }, dir, readOnly) {
    const { url, token } = await startService({ dir });
    const headers = { authorization: `Bearer ${await token("mcp", readOnly ? "read" : "admin", "acme")}` };
    return new Http(new URL(`${url}/v1/mcp?space=acme:ana&space=acme:docs`), {
      requestInit: { headers },
    });
  },
};

const pairs = Object.keys(clients).flatMap((protocol) => Object.keys(transports).map((over) => [protocol, over]));

describe.each(pairs)("MCP of %s over %s", (protocol, over) => {
  async function session(readOnly = false) {
    const { memory, dir } = await openEmbedded();
    const client = clients[protocol].create();
    await client.connect(await transports[over](clients[protocol], dir, readOnly));
    onTestFinished(() => client.close());
    const attempt = (name, input) => client.callTool({ name, arguments: input });
    const say = async (name, input) => {
      const { content, isError } = await attempt(name, input);
      expect(isError, content[0].text).toBeFalsy();
      return content[0].text;
    };
    const tools = (await client.listTools()).tools;
    return { memory, client, attempt, say, tools, call: async (...given) => JSON.parse(await say(...given)) };
  }

  test("an agent remembers, travels in time, corrects, forgets, and reads the profile", async () => {
    const { memory, client, call, say, tools } = await session();
    expect(tools.map(({ name }) => name).sort()).toEqual([
      "context",
      "forget",
      "history",
      "list",
      "recall",
      "remember",
      "revise",
    ]);
    expect(tools.find(({ name }) => name === "recall").inputSchema).toMatchObject({
      required: ["query"],
      properties: { asOf: { description: expect.any(String) } },
    });
    const form = await memory.space("acme:docs").remember({ text: "Staff who live abroad need a form" });
    expect((await call("history", { id: form.id })).changes).toMatchObject([{ memory: { space: "acme:docs" } }]);

    const paris = await call("remember", { key: "city", text: "Lives in Paris", validFrom: "2020-01-01" });
    const { id } = await call("remember", { key: "city", text: "Lives in Berlin", reason: "she moved" });
    await call("revise", { id, text: "Lives in Bern" });
    const texts = async (input) =>
      (await call("recall", { query: "where does she live?", ...input })).memories.map(({ text }) => text);
    expect(await texts({})).toEqual(["Lives in Bern", "Staff who live abroad need a form"]);
    expect([await texts({ asOf: paris.revision, space: "acme:ana" }), await texts({ validAt: "2021-01-01" })]).toEqual([
      ["Lives in Paris"],
      ["Lives in Paris"],
    ]);
    expect((await call("history", { key: "city" })).changes).toMatchObject([
      {},
      { actor: "mcp", reason: "she moved" },
      { type: "revised" },
    ]);
    expect(await say("context", { query: "live abroad" })).toMatch(/^<memory>.*Bern.*need a form.*<\/memory>$/s);

    const { resources } = await client.listResources();
    expect((await client.readResource({ uri: resources[0].uri })).contents).toMatchObject([
      { text: "- city: Lives in Bern" },
    ]);
    await call("forget", { id });
    expect(await listed(memory.space("acme:ana"))).toEqual([]);
  });

  test("it reaches no other space, cannot erase, and tells the model what was wrong", async () => {
    const { memory, client, attempt } = await session();
    const { id } = await memory.space("acme:bo").remember({ text: "secret" });
    for (const [name, input] of [
      ["recall", { query: "secret", space: "acme:bo" }],
      ["remember", { text: "x", space: "acme:ana:below" }],
      ["remember", { text: "x", importance: "high" }],
      ["erase", { id }],
    ]) {
      expect(await attempt(name, input)).toMatchObject({ isError: true });
    }
    expect(await attempt("forget", { id })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/^not_found: /) }],
    });
    await expect(client.readResource({ uri: "annalist://profile/acme%3Abo" })).rejects.toThrow("not found");
    expect(await memory.spaces()).toEqual({ spaces: [{ space: "acme:bo", revision: 1 }] });
  });

  test("its schemas are plain and short, and it has instructions", async () => {
    const { client, tools } = await session();
    const published = JSON.stringify(tools);
    expect(published).not.toMatch(/"(pattern|format|anyOf|oneOf|allOf|\$ref)"/);
    expect(countTokens(published)).toBeLessThan(2_500);
    // Gemini is the strictest: it knows no other keyword at the top, one type to a value, and only words as choices.
    for (const { inputSchema } of tools) {
      expect(Object.keys(inputSchema).sort()).toEqual(["properties", "required", "type"]);
      for (const { type, items, enum: choices = [], description, ...rest } of Object.values(inputSchema.properties)) {
        expect(["string", "number", "integer", "boolean", "array"]).toContain(type);
        expect(items).toEqual(type === "array" ? { type: "string" } : undefined);
        for (const choice of choices) expect(choice).toMatch(/\S/);
        expect(rest).toEqual({});
      }
    }
    expect(client.getInstructions()).toContain("long-term memory");
  });

  test.each([
    ["null", () => null],
    [
      "a value that the schema allows, as in OpenAI's strict mode",
      ({ type, enum: choices }) =>
        choices?.find((choice) => choice === "*") ??
        choices?.find((choice) => choice === "semantic") ??
        choices?.[0] ??
        { string: "", array: [], integer: 0, number: 0.5, boolean: false }[type],
    ],
  ])("a model that gives every argument can leave one out with %s", async (_, unset) => {
    const { memory, call, say, tools } = await session();
    const inFull = (tool, input) => {
      const { properties } = tools.find(({ name }) => name === tool).inputSchema;
      return { ...Object.fromEntries(Object.entries(properties).map(([name, it]) => [name, unset(it)])), ...input };
    };
    await memory.space("acme:docs").remember({ text: "Steep tea for three minutes", kind: "procedural" });
    const { id } = await call("remember", inFull("remember", { text: "Likes tee" }));
    await call("revise", inFull("revise", { id, text: "Likes tea" }));
    expect(await listed(memory.space("acme:ana"))).toEqual(["Likes tea"]);

    for (const [tool, input] of [["recall", { query: "tea" }], ["context", { query: "tea" }], ["list"]]) {
      const answer = await say(tool, inFull(tool, input));
      for (const text of ["Likes tea", "Steep tea"]) expect(answer).toContain(text);
    }
    expect((await call("history", inFull("history", { id }))).changes).toHaveLength(2);
    expect(await call("forget", inFull("forget", { id }))).toMatchObject({ outcome: "forgotten" });
  });

  test("a call of 11 MB fails with the limit, and the next one is served", async () => {
    const { attempt, call } = await session();
    await expect(attempt("remember", { text: "x".repeat(11_000_000) })).rejects.toThrow(
      /exceeds the limit of \d+ bytes/,
    );
    expect(await call("remember", { text: "Likes tea" })).toMatchObject({ outcome: "created" });
  });

  test("it takes input as clients send it, and a bare date covers its whole day", async () => {
    const { memory, call } = await session();
    const loose = { key: "", kind: null, toolCallId: "c1", actor: "admin" };
    const tea = await call("remember", { ...loose, text: "Likes tea", tags: '["food"]', importance: "0.9" });
    await call("remember", { text: "Tea cures all", tags: "food, web", untrusted: "true", space: "acme:docs" });
    expect((await memory.space("acme:ana").history(tea.id)).changes).toMatchObject([
      { actor: "mcp", memory: { tags: ["food"], importance: 0.9 } },
    ]);

    const today = tea.recordedAt.slice(0, 10);
    const found = await call("recall", { query: "likes", asOf: today, validAt: today, limit: "5", tags: "food" });
    expect(found.memories).toMatchObject([{ text: "Likes tea", tags: ["food"] }]);
    expect((await call("list", { tags: "web", kind: "" })).memories).toMatchObject([{ untrusted: true }]);
    const newest = await call("list", { limit: 1 });
    expect(newest).toMatchObject({ memories: [{ text: "Tea cures all" }], more: true });
    expect(await call("forget", { id: newest.memories[0].id })).toMatchObject({ outcome: "forgotten" });
  });

  test("read-only, it offers no tool that writes", async () => {
    const { tools, attempt } = await session(true);
    expect(tools.map(({ name }) => name).sort()).toEqual(["context", "history", "list", "recall"]);
    expect(await attempt("remember", { text: "x" })).toMatchObject({ isError: true });
  });
});

const request = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const remember = (text) => ({ name: "remember", arguments: { text } });
const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientInfo": about,
  "io.modelcontextprotocol/clientCapabilities": {},
};

describe("on stdio", () => {
  async function exchange(input, space = "ana") {
    const { stdout, ...rest } = await finished(
      startNode([CLI, "mcp", "--space", space, "--dir", temporaryFolder()]),
      input,
    );
    return { answers: stdout.match(/.+/g)?.map((line) => JSON.parse(line)), ...rest };
  }

  test.each([{}, { _meta }])("a write that comes with the end of the input is still made and answered", async (era) => {
    const { answers, code } = await exchange(`${request(1, "tools/call", { ...remember("tea"), ...era })}\n`);
    expect([code, answers[0].result.content[0].text]).toEqual([0, expect.stringContaining("created")]);
  });

  test.each(["2024-11-05", "2025-03-26", "2025-06-18"])("a client of %s keeps its version", async (protocolVersion) => {
    const { answers } = await exchange(
      request(1, "initialize", { protocolVersion, capabilities: {}, clientInfo: about }),
    );
    expect(answers).toMatchObject([{ id: 1, result: { protocolVersion } }]);
  });

  test("a line that is too long or malformed gets an error, with its id if it has one", async () => {
    const ofLength = (id, bytes) =>
      request(id, "ping", { pad: "x".repeat(bytes - request(id, "ping", { pad: "" }).length) });
    const limit = 10 * 1024 * 1024;
    const { answers, stderr, code } = await exchange(
      [
        ofLength(1, limit + 1),
        "x".repeat(limit + 1),
        "",
        "{not json",
        `[${request(2, "ping")}]`,
        '{"id":"three"}',
        ofLength(4, limit),
        `${request(5, "ping")}\r`,
      ].join("\n"),
    );
    expect(answers.map(({ id, error }) => [id, error?.code])).toEqual([
      [1, -32600],
      [undefined, -32600],
      [undefined, -32700],
      [undefined, -32600],
      ["three", -32600],
      [4, undefined],
      [5, undefined],
    ]);
    expect([code, stderr]).toEqual([0, expect.stringContaining(`exceeds the limit of ${limit} bytes`)]);
  });

  test("a bad space is refused before any message comes", async () => {
    expect(await exchange("", "acme::ana")).toMatchObject({ code: 2, stderr: expect.stringContaining("colon path") });
  });
});

test("over HTTP, a subscription holds no stream open", async () => {
  const { url, token } = await startService();
  const method = "subscriptions/listen";
  const response = await fetch(`${url}/v1/mcp?space=acme:ana`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${await token("mcp", "read", "acme")}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": method,
    },
    body: request(1, method, { notifications: { toolsListChanged: true, resourcesListChanged: true }, _meta }),
  });
  expect(await response.text()).toContain('"resultType":"complete"');
});
