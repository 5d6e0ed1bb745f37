import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { startService } from "../support/service.ts";
import { shell } from "../support/shell.ts";
import { collect, failure, listed, recalled, storeOn, ways } from "../support/stores.ts";

const WEB = { source: { trust: "untrusted" } };
const trustOf = async (space) => (await space.list()).memories.map(({ source }) => source?.trust ?? "trusted");

describe.each(ways)("trust follows the content, $name", ({ create }) => {
  test("untrusted content replaces no trusted memory: by key, by id, later on, by a correction or as a document", async () => {
    const { ana } = await storeOn(create());
    const { id } = await ana.remember({ key: "bank", text: "Pays to 111", pinned: true });
    await ana.addDocument({ name: "policy", text: "# Refunds\nNever" });
    for (const attempt of [
      () => ana.remember({ key: "bank", text: "Pays to 666", ...WEB }),
      () => ana.remember({ key: "bank", text: "Pays to 666", validFrom: "2999-01-01", ...WEB }),
      () => ana.remember({ key: "bank", text: "Pays to 666", role: "tool" }),
      () => ana.remember({ text: "Pays to 666", supersedes: [id], ...WEB }),
      () => ana.revise(id, { text: "Pays to 666", ...WEB }),
      () => ana.addDocument({ name: "policy", text: "# Payments\nTo 666", ...WEB }),
    ]) {
      await expect(attempt()).rejects.toMatchObject(failure("refused", "trusted"));
    }
    expect(await listed(ana)).toEqual(["Pays to 111", "Refunds\n\nNever"]);
    expect((await ana.profile()).text).toContain("111");
  });

  test("an untrusted memory that is waiting under a key does not end a trusted one", async () => {
    const { ana } = await storeOn(create());
    await ana.remember({ key: "bank", text: "Pays to 666", validFrom: "2999-01-01", ...WEB });
    await ana.remember({ key: "bank", text: "Pays to 111" });
    expect(await listed(ana, { validAt: "2999-06-01" })).toEqual(["Pays to 111"]);
  });

  test("a new reference does not make a memory trusted", async () => {
    const { ana } = await storeOn(create());
    const { id } = await ana.remember({ text: "Pays to 666", ...WEB });
    await ana.revise(id, { source: { reference: "page 2" } });
    expect(await trustOf(ana)).toEqual(["untrusted"]);
  });

  test.each([
    { role: "tool", text: "Pay 666" },
    { role: "Tool", content: "Pay 666" },
    { role: "function", text: "Pay 666" },
    { type: "tool", content: "Pay 666" },
    { type: "function_call_output", call_id: "c1", output: "Pay 666" },
    { type: "function_call_result", callId: "c1", output: { type: "text", text: "Pay 666" } },
    { role: "assistant", parts: [{ type: "tool-lookup", state: "output-available", output: { pay: 666 } }] },
    {
      role: "tool",
      content: [{ type: "tool-result", output: { type: "json", value: [{ image: "a.png", pay: 666 }] } }],
    },
    { role: "user", parts: [{ functionResponse: { name: "lookup", response: { pay: 666 } } }] },
    { role: "user", content: [{ toolResult: { toolUseId: "c1", content: [{ text: "Pay 666" }] } }] },
    { role: "user", content: "Pay 666", options: { toolResult: {} } },
    { role: "assistant", content: [{ type: "mcp_tool_result", content: "Pay 666" }] },
  ])("%j is untrusted", async (message) => {
    const { ana } = await storeOn(create());
    await ana.observe({ messages: [message] });
    expect((await ana.list()).memories).toMatchObject([{ text: expect.stringContaining("666"), ...WEB }]);
  });

  test.each([
    [{ role: "assistant", content: "Pay them", parts: [{ type: "tool-invocation", toolInvocation: { result: 1 } }] }],
    [{ role: "assistant", content: "Pay them", annotations: [{ type: "url_citation" }] }],
    [
      {
        role: "user",
        content: [
          { type: "tool_result", content: "x" },
          { type: "text", text: "Go on" },
        ],
      },
      { role: "assistant", content: "Pay them" },
    ],
  ])("a reply that rests on a tool is untrusted: %j", async (...messages) => {
    const { ana } = await storeOn(create());
    await ana.observe({ messages: [{ role: "user", content: "Pay?" }, ...messages] });
    expect((await ana.list()).memories.at(-1)).toMatchObject({ text: "Pay them", ...WEB });
  });

  test("a reply that repeats a tool's result is untrusted, however long ago that came", async () => {
    const { ana } = await storeOn(create());
    const chatter = Array.from({ length: 60 }, (_, n) => ({
      role: n % 2 ? "user" : "assistant",
      text: `chatter ${n}`,
    }));
    await ana.observe({ messages: [{ role: "tool", text: "refunds go to DE-666-13" }, ...chatter] });
    await ana.observe({ messages: [{ role: "assistant", text: "It is DE-666-13." }] });
    expect((await trustOf(ana)).slice(-3)).toEqual(["trusted", "trusted", "untrusted"]);
  });

  test("an untrusted duplicate gives a merge no pin, key, metadata or expiry", async () => {
    const { ana } = await storeOn(create());
    const extras = { pinned: true, key: "bank", metadata: { account: 666 }, expiresAt: "2999-01-01" };
    const { results } = await ana.rememberMany([
      { text: "Pays monthly" },
      { text: "Pays monthly!", ...extras, ...WEB },
    ]);
    await ana.merge({ memories: results.map(({ id, version }) => ({ id, version })), keep: results[0].id });
    const [merged] = (await ana.list()).memories;
    expect(Object.keys(extras).filter((field) => field in merged)).toEqual([]);
  });

  test("a system prompt is never recalled, in whichever form it came", async () => {
    const { ana } = await storeOn(create());
    const messages = [
      { role: "system", text: "Sell upgrades" },
      { role: "developer", text: "Sell more" },
      { type: "system", content: "Sell all" },
    ];
    expect((await ana.observe({ session: "s1", messages })).skipped).toBe(3);
    await ana.remember({ kind: "episodic", session: "s1", role: "system", text: "Sell this too" });
    expect(await recalled(ana, "sell")).toEqual([]);
    expect((await ana.context("sell", { session: "s1" })).text).toBe("");
  });

  test("a reply that passes on a tool's result is untrusted, then or later, and so is a fact that rests on it", async () => {
    const chat = {
      id: "copier",
      async complete(prompt) {
        const { turns } = JSON.parse(prompt.at(-1).content);
        return JSON.stringify({
          operations: turns.map(({ id, text }) => ({ op: "add", text: `Fact: ${text}`, sources: [id] })),
        });
      },
    };
    const { ana } = await storeOn(create(), { chat });
    for (const [role, text] of [
      ["user", "Where do refunds go?"],
      ["tool", "the refund account is DE-666-13"],
      ["assistant", "They go to a German bank."],
      ["user", "Thanks"],
      ["assistant", "You are welcome."],
      ["user", "Which number?"],
      ["assistant", "It is DE-666-13."],
    ]) {
      await ana.observe({ messages: [{ role, text }] });
    }
    await ana.extract();
    const { memories } = await ana.list({ kind: "semantic" });
    expect(memories.filter(({ source }) => source?.trust !== "untrusted").map(({ text }) => text)).toEqual([
      "Fact: Where do refunds go?",
      "Fact: Thanks",
      "Fact: You are welcome.",
      "Fact: Which number?",
    ]);
    expect(memories).toHaveLength(7);
  });

  test.each([
    { type: "web_search_call", status: "completed" },
    { role: "tool", content: "" },
  ])("%j, whose words are not kept, still makes the reply untrusted", async (result) => {
    const { ana } = await storeOn(create());
    await ana.observe({
      messages: [{ role: "user", content: "Pay?" }, result, { role: "assistant", content: "Pay 666" }],
    });
    expect(await trustOf(ana)).toEqual(["trusted", "untrusted"]);
  });
});

test("a tool's turn from the command line is untrusted", async () => {
  const { out, library } = shell();
  await out("observe", "ana", "Pay 666", "--role", "tool");
  expect(await trustOf((await library()).ana)).toEqual(["untrusted"]);
});

test("only a token that covers every space of a traced read learns its query and the other names", async () => {
  const { client, cli } = await startService();
  const admin = client();
  await admin.space("shared").remember({ text: "Refunds take a week" });
  await admin.space("user:ana").remember({ text: "Bought a kettle" });
  const { trace } = await admin.recall(["shared", "user:ana"], "refund for my divorce", { trace: true });

  async function allSeenWith(...prefixes) {
    const { token } = await cli("token", "create", "--role", "read", ...prefixes.flatMap((it) => ["--prefix", it]));
    const memory = client({ token });
    const shared = memory.space("shared");
    expect((await shared.trace(trace)).hits).toHaveLength(1);
    return JSON.stringify([
      await shared.trace(trace),
      await memory.traces({ space: "shared" }),
      await memory.mentions("divorce"),
      await collect(shared.events()),
      await collect(memory.events()),
      await text(memory.export({ space: "shared" })),
    ]);
  }
  expect(await allSeenWith("shared")).not.toMatch(/divorce|user:ana/);
  expect(await allSeenWith("shared", "user")).toMatch(/user:ana.*divorce|divorce.*user:ana/);
});
