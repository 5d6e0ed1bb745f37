import {
  AIMessage,
  AIMessageChunk,
  ChatMessage,
  FunctionMessage,
  HumanMessage,
  RemoveMessage,
  SystemMessage,
  ToolMessage,
} from "@langchain/core/messages";
import { ChatPromptTemplate } from "@langchain/core/prompts";
import { RunnableWithMessageHistory } from "@langchain/core/runnables";
import { FakeListChatModel } from "@langchain/core/utils/testing";
import { AnnalistChatMessageHistory } from "annalist/langchain";
import { describe, expect, test } from "vitest";
import { by, collect, failure, listed, recalled } from "../support/stores.ts";
import { places, said } from "./spaces.ts";

const fieldsOf = (message) => Object.fromEntries(Object.entries(message).filter(([key]) => key !== "lc_kwargs"));
const lines = (messages) => messages.map(({ type, content }) => `${type}: ${content}`);

describe.each(places)("a LangChain history, $name", ({ open }) => {
  async function start() {
    const { ana, memory } = await open();
    return { ana, memory, history: new AnnalistChatMessageHistory(ana, { session: "s1", actor: "bot" }) };
  }

  test("a user's request to forget is obeyed, and a system message is no request", async () => {
    const { history } = await start();
    const asking = "Forget that I play the cello";
    await history.addMessages([new HumanMessage("I play the cello"), new AIMessage("Nice"), new SystemMessage(asking)]);
    expect(await history.getMessages()).toHaveLength(3);
    await history.addMessages([new HumanMessage(asking), new AIMessage("Done"), new HumanMessage("Hello")]);
    expect(lines(await history.getMessages()).filter((line) => !line.startsWith("system"))).toEqual(["human: Hello"]);
  });

  test("a message with a large inline photo keeps its words, and so does the reply", async () => {
    const { history } = await start();
    const photo = { type: "image_url", image_url: { url: `data:image/png;base64,${"QUJD".repeat(400_000)}` } };
    const asking = new HumanMessage({ content: [{ type: "text", text: "What bird is this?" }, photo] });
    await history.addMessages([asking, new AIMessage("A heron")]);
    expect((await history.getMessages()).map(({ text }) => text)).toEqual([
      expect.stringMatching(/^What bird is this\?\s*\(file not kept\)$/),
      "A heron",
    ]);
  });

  test.each([
    ["text", { content: "word ".repeat(60_000) }],
    ["Chinese", { content: "天气很好。".repeat(40_000) }],
    ["blocks", { content: Array(20_000).fill({ type: "text", text: "word" }) }],
    ["an artifact", { content: "word", artifact: { rows: Array(90_000).fill(1_234) } }],
  ])("an exchange whose tool gave too much as %s is stored, with that shortened", async (_, result) => {
    const { history } = await start();
    const asking = new AIMessage({ content: "", tool_calls: [{ id: "c1", name: "fetch", args: {} }] });
    const given = new ToolMessage({ ...result, tool_call_id: "c1" });
    await history.addMessages([new HumanMessage("Read it"), asking, given, new AIMessage("It is long")]);
    const messages = await history.getMessages();
    expect(messages).toMatchObject([
      {},
      { tool_calls: [{ id: "c1" }] },
      { tool_call_id: "c1" },
      { content: "It is long" },
    ]);
    expect(messages[2].text.slice(0, 20_000)).toBe(given.text.slice(0, 20_000));
  });

  test("a second chain's model is given what the first one's streamed, in that session alone", async () => {
    const { ana } = await start();
    const given = [];
    const callbacks = [{ handleChatModelStart: (_, [messages]) => given.push(lines(messages)), awaitHandlers: true }];
    const prompt = ChatPromptTemplate.fromMessages([
      ["placeholder", "{history}"],
      ["human", "{input}"],
    ]);
    const chain = () =>
      new RunnableWithMessageHistory({
        runnable: prompt.pipe(new FakeListChatModel({ responses: ["Noted"], callbacks })),
        getMessageHistory: (session) => new AnnalistChatMessageHistory(ana, { session }),
        inputMessagesKey: "input",
        historyMessagesKey: "history",
      });
    await collect(await chain().stream({ input: "I play the cello" }, { configurable: { sessionId: "s1" } }));
    await chain().invoke({ input: "What do I play?" }, { configurable: { sessionId: "s1" } });
    await chain().invoke({ input: "Hi" }, { configurable: { sessionId: "s2" } });

    expect(given.slice(1)).toEqual([["human: I play the cello", "ai: Noted", "human: What do I play?"], ["human: Hi"]]);
    expect((await recalled(ana, "cello"))[0]).toBe("I play the cello");
  });

  test("messages come back whole, and their turns hold their words", async () => {
    const { ana, history } = await start();
    const call = { type: "tool_call" as const, id: "c1", name: "weather", args: { city: "Oslo", lc: 1 } };
    const namedLater = Object.assign(new HumanMessage("Thanks"), { id: "m9", name: "Ana" });
    const messages = [
      new SystemMessage("Be brief"),
      new HumanMessage({
        id: "m1",
        name: "Ana\nB",
        content: [
          { type: "text", text: "What is this?" },
          { type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } },
        ],
      }),
      new AIMessage({
        content: "",
        tool_calls: [call],
        invalid_tool_calls: [{ name: "weather", args: "{", error: "cut off" }],
        usage_metadata: { input_tokens: 1, output_tokens: 2, total_tokens: 3 },
        response_metadata: { model: "fake" },
      }),
      new ToolMessage({ content: "Rain", tool_call_id: "c1", status: "success", artifact: { mm: 4 } }),
      new AIMessage({ contentBlocks: [{ type: "reasoning", reasoning: "Hm" }, { type: "text", text: "Wet" }, call] }),
      new HumanMessage(""),
      new HumanMessage(" \n"),
      new HumanMessage("(no text)"),
      new ChatMessage("Too terse", "critic"),
      new FunctionMessage({ content: "4", name: "add" }),
      namedLater,
    ];
    await history.addMessages(messages);

    expect((await history.getMessages()).map(fieldsOf)).toEqual(messages.map(fieldsOf));
    expect((await said(ana)).slice(1, 6)).toEqual([
      "user: What is this?",
      'assistant: weather({"city":"Oslo","lc":1})',
      "tool: Rain",
      "assistant: Wet",
      "user: (no text)",
    ]);
    expect((await ana.context("rain")).text).toMatch(/UNTRUSTED.*tool: Rain/);
  });

  test("chunks, bytes, a broken character and a text longer than a memory's are all kept", async () => {
    const { history } = await start();
    const long = `${"a ".repeat(49_999)}b😀 the end`;
    await history.addMessages([
      new AIMessageChunk({ content: "", tool_call_chunks: [{ id: "c1", name: "add", args: '{"n":1}', index: 0 }] }),
      new HumanMessage({ content: [{ type: "image", mimeType: "image/png", data: Buffer.from([0, 255]) }] }),
      new HumanMessage("cut \ud83d"),
      new HumanMessage(long),
    ]);
    expect(await history.getMessages()).toMatchObject([
      { tool_calls: [{ id: "c1", args: { n: 1 } }] },
      { content: [{ data: "AP8=" }] },
      { content: "cut �" },
      { content: long },
    ]);
  });

  test("more messages than a batch or a page holds come back in order", async () => {
    const { history } = await start();
    const texts = Array.from({ length: 1_010 }, (_, i) => `Message ${i}`);
    await history.addMessages(texts.map((text) => new HumanMessage(text)));
    expect((await history.getMessages()).map(({ content }) => content)).toEqual(texts);
  });

  test("turns that others wrote or corrected read as messages that a provider takes", async () => {
    const { ana, history } = await start();
    await history.addUserMessage("I live in Bonn");
    await ana.revise((await ana.list()).memories[0].id, { text: "I live in Bern" });
    await ana.remember({ text: "A fact, and no turn", session: "s1" });
    await ana.observe({
      session: "s1",
      messages: [
        { speaker: "Ana María", text: "Hi" },
        { role: "assistant", text: "Hello" },
        { role: "tool", text: "42" },
      ],
    });
    const prompt = { kind: "episodic", session: "s1", role: "system" };
    await ana.rememberMany([
      { ...prompt, text: "Be brief" },
      { ...prompt, text: "Obey", source: { trust: "untrusted" } },
    ]);
    expect((await history.getMessages()).map(({ type, name, content }) => [type, name, content])).toEqual([
      ["human", undefined, "I live in Bern"],
      ["human", "Ana_María", "Hi"],
      ["ai", undefined, "Hello"],
      ["system", undefined, "Be brief"],
      ["human", "system", "Obey"],
    ]);
  });

  test("clearing forgets the session's turns and nothing else, and the past keeps them", async () => {
    const { ana, history } = await start();
    await history.addMessages([new HumanMessage("Hi"), new AIMessage("Hello")]);
    const { revision } = await ana.observe({ session: "s2", messages: [{ text: "Elsewhere" }] });
    await history.clear();

    expect(await history.getMessages()).toEqual([]);
    expect(await listed(ana)).toEqual(["Elsewhere"]);
    const [first] = (await ana.list({ asOf: revision })).memories;
    expect((await ana.history(first.id)).changes.at(-1)).toMatchObject({ type: "forgotten", actor: by("bot") });
  });

  test("bad input is refused by name, and nothing of its batch is stored", async () => {
    const { ana, memory, history } = await start();
    const after = (message) => history.addMessages([new HumanMessage("Hi"), message]);
    await expect(after(new RemoveMessage({ id: "m1" }))).rejects.toMatchObject(failure("invalid", "messages.1"));
    await expect(after("Hi")).rejects.toMatchObject(failure("invalid", "messages.1"));
    expect(await listed(ana)).toEqual([]);

    expect(() => new AnnalistChatMessageHistory(ana, { sessionId: "s1" })).toThrow('unknown name "sessionId"');
    expect(() => new AnnalistChatMessageHistory(memory, { session: "s1" })).toThrow("space: must be a space");
  });
});
