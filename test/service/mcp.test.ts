import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { countTokens } from "gpt-tokenizer-4/encoding/o200k_base";
import { describe, expect, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { CLI, environment, finished, startNode } from "../support/processes.ts";
import { startService } from "../support/service.ts";
import { listed, openEmbedded } from "../support/stores.ts";

const transports = {
  async stdio(dir, readOnly) {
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
    return new StdioClientTransport({ command: process.execPath, args, env: environment() });
  },
  async "streamable HTTP"(dir, readOnly) {
    const { url, token } = await startService({ dir });
    const headers = { authorization: `Bearer ${await token("mcp", readOnly ? "read" : "admin", "acme")}` };
    return new StreamableHTTPClientTransport(new URL(`${url}/v1/mcp?space=acme:ana&space=acme:docs`), {
      requestInit: { headers },
    });
  },
};

describe.each(Object.entries(transports))("MCP over %s", (_, transport) => {
  async function session(readOnly = false) {
    const { memory, dir } = await openEmbedded();
    const client = new Client({ name: "test", version: "1" });
    await client.connect(await transport(dir, readOnly));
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
    // In OpenAI's strict mode a model must give every argument, so each option must take null.
    for (const { inputSchema } of tools) {
      const options = Object.entries(inputSchema.properties).filter(([name]) => !inputSchema.required.includes(name));
      for (const [, { type }] of options) expect(type).toContain("null");
    }
    expect(client.getInstructions()).toContain("long-term memory");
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

test("on stdio, a write that comes with the end of the input is still made and answered", async () => {
  const call = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "remember", arguments: { text: "tea" } },
  };
  const { stdout, code } = await finished(
    startNode([CLI, "mcp", "--space", "ana", "--dir", temporaryFolder()]),
    `${JSON.stringify(call)}\n`,
  );
  expect([code, JSON.parse(stdout).result.content[0].text]).toEqual([0, expect.stringContaining("created")]);
});
