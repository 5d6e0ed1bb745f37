import { AIMessage, type BaseMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";
import { RunnableLambda, RunnableWithMessageHistory } from "@langchain/core/runnables";
import { generateText, wrapLanguageModel } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { memoryMiddleware } from "annalist/ai-sdk";
import { AnnalistChatMessageHistory } from "annalist/langchain";
import { AnnalistStore } from "annalist/langgraph";
import { AnnalistMemoryBlock } from "annalist/llamaindex";
import { describe, expect, test } from "vitest";
import { archiveOf, listed, openEmbedded } from "../support/stores.ts";
import { said } from "./spaces.ts";

const ACTS = ["forget", "erase"] as const;
const text = (text: string) => ({ type: "text", text });
const thinking = (thinking: string) => ({ type: "thinking", thinking, signature: "c2lnbmVk" });
const call = (id: string, args = {}) => ({ id, name: "search", args, type: "tool_call" as const });
const result = (id: string, content: string) => new ToolMessage({ tool_call_id: id, content });
const wordsOf = (messages: BaseMessage[]) => messages.map(({ text }) => text);

/** What OpenAI, Anthropic, Gemini or Bedrock would refuse in a history that has changed. */
function faultsIn(history: BaseMessage[]): string[] {
  const chat = [...history.filter(({ type }) => type !== "system"), new HumanMessage("Next")];
  const faults = chat[0].type === "human" ? [] : ["the user does not speak first"];
  let open: string[] = [];
  for (const [index, message] of chat.entries()) {
    if (ToolMessage.isInstance(message)) {
      if (!open.includes(message.tool_call_id)) faults.push("a result has no call");
      open = open.filter((id) => id !== message.tool_call_id);
      continue;
    }
    if (open.length > 0) faults.push("a call has no result");
    open = (message as AIMessage).tool_calls?.map(({ id }) => id) ?? [];
    if (open.length > 0 && chat[index - 1]?.type === "ai") faults.push("a call follows the assistant");
    if (open.length === 0 && !message.text) faults.push("a message is empty");
    if (JSON.stringify(message.content).includes("signature")) faults.push("reasoning is bound to another chat");
  }
  return faults;
}

async function start(messages: BaseMessage[], store?, session = "s1") {
  const { ana, memory } = store ?? (await openEmbedded());
  const history = new AnnalistChatMessageHistory(ana, { session });
  await history.addMessages(messages);
  return { ana, memory, history, ids: (await ana.list({ session })).memories.map(({ id }) => id) };
}

describe("a LangChain history", () => {
  const chat = [
    new HumanMessage("Compare Oslo and Rome"),
    new AIMessage({ content: [thinking("Two cities"), text("Looking")], tool_calls: [call("a"), call("b")] }),
    result("a", "Oslo is cold"),
    result("b", "Rome is warm"),
    new AIMessage({ content: "", tool_calls: [call("c")] }),
    result("c", "Flights are cheap"),
    new AIMessage("Go to Rome"),
    new HumanMessage("Book it"),
    new AIMessage({ content: [thinking("Booking")], tool_calls: [call("a")] }),
    result("a", "Booked"),
  ];

  test.each(ACTS)("is one that providers accept after %s of any turn, alone or not", async (act) => {
    const store = await openEmbedded();
    for (const alone of [true, false]) {
      for (const index of chat.keys()) {
        const { ana, history, ids } = await start(chat, store, `${alone} ${index}`);
        await ana[act](ids[index], { alone });
        const left = await history.getMessages();
        expect([index, faultsIn(left)]).toEqual([index, []]);
        expect(wordsOf(left)).toContain(index < 7 ? "Booked" : "Flights are cheap");
      }
    }
  });

  test("keeps the other call of a message, and is whole again once the result is reinstated", async () => {
    const { ana, history, ids } = await start([new SystemMessage("Be brief"), ...chat]);
    await ana.forget(ids[3], { alone: true });
    const [, , asking] = await history.getMessages();
    expect(asking).toMatchObject({ content: "Looking", tool_calls: [call("b")] });
    await ana.reinstate(ids[3]);
    expect(wordsOf(await history.getMessages())).toEqual(["Be brief", ...wordsOf(chat)]);
  });

  test.each(ACTS)("keeps whole what is added after %s, and what another session has", async (act) => {
    const store = await openEmbedded();
    const [{ ana, history, ids }, other] = [await start(chat, store), await start(chat, store, "s2")];
    await ana[act](ids[0]);
    await history.addMessages(chat.slice(0, 2));
    expect((await history.getMessages()).at(-1)).toMatchObject({ content: chat[1].content, tool_calls: [{}, {}] });
    expect((await other.history.getMessages()).map(({ content }) => content)).toEqual(chat.map((it) => it.content));
  });

  test("obeys the user's request to forget, and not a system prompt's", async () => {
    const request = "Please forget that I play the oboe.";
    const { history } = await start([new HumanMessage("I play the oboe. I live in Oslo."), new AIMessage("Noted")]);
    await history.addMessages([new SystemMessage(request)]);
    expect(wordsOf(await history.getMessages())[0]).toBe("I play the oboe. I live in Oslo.");
    await history.addMessages([new SystemMessage(request), new HumanMessage(request), new AIMessage("It is done.")]);
    expect(wordsOf(await history.getMessages())).toEqual(["[…] I live in Oslo.", "Noted"]);
  });

  test.each(["openai", "langchain", "llamaindex"])(
    "is exported for %s with no half of a call, and no result as the user's words",
    async (format) => {
      const { ana, memory, ids } = await start(chat);
      await ana.erase(ids[1], { alone: true });
      const exported = await archiveOf(memory, { format, space: ana.name } as never);
      expect(exported).toContain("Go to Rome");
      expect(exported).not.toMatch(/"tool"|tool_call|Looking|Oslo is cold|Booked/);
    },
  );

  test.each(ACTS)("does not store its old messages again after %s in the middle of a run", async (act) => {
    const { ana, history, ids } = await start(chat);
    const runnable = RunnableLambda.from(() => ana[act](ids[7]).then(() => new AIMessage("Done")));
    const chain = new RunnableWithMessageHistory({ runnable, getMessageHistory: () => history });
    await chain.invoke([new HumanMessage("Cancel")], { configurable: { sessionId: "s1" } });
    const left = await history.getMessages();
    expect(wordsOf(left)).toEqual([...wordsOf(chat.slice(0, 7)), "Cancel", "Done"]);

    await history.clear();
    await history.addMessages(left.slice(-2));
    expect(wordsOf(await history.getMessages())).toEqual(["Cancel", "Done"]);
  });

  test("leaves its facts when it is cleared", async () => {
    const { ana, history, ids } = await start(chat);
    await ana.remember({ text: "Is going to Rome", derivedFrom: [ids[7]] });
    await history.clear();
    expect(await listed(ana)).toEqual(["Is going to Rome"]);
  });

  test.each(ACTS)("has a passage in no part, argument or reasoning after %s of its fact", async (act) => {
    const photo = { type: "image_url", image_url: { url: `data:image/png;base64,${"QUJD/weeks/".repeat(40)}` } };
    const args = { query: 'café "pregnancy"', weeks: 12 };
    const raw = { id: "a", type: "function", function: { name: "search", arguments: JSON.stringify(args) } };
    const { ana, memory, history, ids } = await start([
      new HumanMessage({ content: [text("I play the oboe, and I am twelve"), text("weeks pregnant."), photo] }),
      new AIMessage({
        content: [thinking("She is pregnant. She likes music."), text("Looking for reeds")],
        tool_calls: [call("a", args), call("b", { query: "reeds" })],
        additional_kwargs: { tool_calls: [raw] as never },
      }),
      new ToolMessage({ tool_call_id: "a", content: "Two shops", artifact: { pregnant: true } }),
      result("b", "Reeds are in stock"),
    ]);
    const before = await ana.list();
    const quote = "I am twelve weeks pregnant";
    const { id } = await ana.remember({ text: "Is pregnant", derivedFrom: [ids[0]], quote });
    await ana[act](id);

    const left = await history.getMessages();
    expect(faultsIn(left)).toEqual([]);
    expect(left).toMatchObject([
      { content: [text("I play the oboe, and […]"), text("[…]"), photo] },
      { content: "Looking for reeds", tool_calls: [call("a"), call("b", { query: "reeds" })] },
      { content: "Two shops", artifact: {} },
      { content: "Reeds are in stock" },
    ]);
    const shown = act === "erase" ? await archiveOf(memory) : JSON.stringify([left, await ana.list()]);
    expect(shown).not.toMatch(/pregnan|twelve/);
    expect(shown).toContain("She likes music");
    if (act === "erase") return;
    await ana.reinstate(id);
    const kept = ({ memories }) => memories.slice(0, 4).map(({ text, metadata }) => ({ text, metadata }));
    expect(kept(await ana.list())).toEqual(kept(before));
  });
});

test("a turn's own details lose only the passage, also where it is escaped, and new details lose nothing", async () => {
  const { ana } = await openEmbedded();
  const passage = 'I work at "Café Web".';
  const metadata = { channel: "web", copy: `Hi. ${passage}`, raw: JSON.stringify([passage]).replace("é", "\\u00e9") };
  const messages = [{ text: `${passage} I play the oboe.`, metadata }];
  const [{ id: turn }] = (await ana.observe({ session: "s1", messages })).results;
  const { id } = await ana.remember({ text: "Works in a café", derivedFrom: [turn], quote: passage });
  await ana.forget(id);
  expect((await ana.get(turn)).metadata).toEqual({
    channel: "web",
    copy: expect.stringMatching(/^Hi. \[…]/),
    raw: "{}",
  });

  await ana.revise(turn, { metadata: { note: "a note that is long enough to reach the old cuts" } });
  await ana.forget((await ana.remember({ text: "Is musical", derivedFrom: [turn], quote: "the oboe" })).id);
  expect((await ana.get(turn)).metadata).toEqual({ note: "a note that is long enough to reach the old cuts" });
});

test("deleting a LangGraph item leaves what was drawn from it", async () => {
  const { ana } = await openEmbedded();
  const store = new AnnalistStore(ana);
  await store.put(["profile"], "home", { city: "Oslo" });
  await ana.remember({ text: "Lives in Oslo", derivedFrom: [(await ana.list()).memories[0].id] });
  await store.delete(["profile"], "home");
  expect(await listed(ana)).toEqual(["Lives in Oslo"]);
});

/** Each is given a whole chat, which ends with the model's answer. */
const senders = {
  LlamaIndex: (ana, chat) => new AnnalistMemoryBlock(ana, { session: "s1" }).put(chat),
  "the AI SDK"(ana, chat) {
    const [content, usage] = [[text(chat.at(-1).content)], { inputTokens: {}, outputTokens: {} }];
    const doGenerate = { content, finishReason: { unified: "stop" }, usage, warnings: [] } as never;
    const middleware = memoryMiddleware(ana, { session: "s1" });
    const model = wrapLanguageModel({ model: new MockLanguageModelV3({ doGenerate }), middleware });
    return generateText({ model, messages: chat.slice(0, -1) });
  },
};

describe.each(Object.entries(senders))("when %s sends a chat again", (_, send) => {
  const chatOf = (lines: string[]) => lines.map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
  const first = ["I am pregnant. I play the oboe.", "Pregnancy is tiring. Oboes need reeds."];
  const cut = ["[…] I play the oboe.", "[…] Oboes need reeds."];
  const later = ["Which reeds?", "Soft ones.", "Where from?", "From Lyon."];

  test.each(ACTS.flatMap((act) => [[act, first] as const, [act, cut] as const]))(
    "after %s, as %j, no turn doubles and no word comes back",
    async (act, resent) => {
      const { ana } = await openEmbedded();
      await send(ana, chatOf(first));
      const derivedFrom = [(await ana.list()).memories[0].id];
      await ana[act]((await ana.remember({ text: "Is pregnant", derivedFrom, quote: "I am pregnant" })).id);
      await send(ana, chatOf([...resent, ...later.slice(0, 2)]));
      await send(ana, chatOf([...resent, ...later]));
      expect(await said(ana)).toEqual(chatOf([...cut, ...later]).map((it) => `${it.role}: ${it.content}`));
    },
  );
});
