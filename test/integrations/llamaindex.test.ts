import { createRequire } from "node:module";
import { SimpleChatEngine } from "@llamaindex/core/chat-engine";
import { MockLLM } from "@llamaindex/core/llms/mock";
import { createMemory, loadMemory } from "@llamaindex/core/memory";
import { AnnalistMemoryBlock } from "annalist/llamaindex";
import { describe, expect, test } from "vitest";
import { failure } from "../support/stores.ts";
import { LOGS } from "../support/turns.ts";
import { places, said } from "./spaces.ts";

// The agents' package comes with `llamaindex`, which does not export it.
const workflow = createRequire(createRequire(import.meta.url).resolve("llamaindex")).resolve("@llamaindex/workflow");
const { agent } = await import(workflow.replace(/\.cjs$/, ".js"));

class ListeningLLM extends MockLLM {
  given = [];

  constructor() {
    super({ responseMessage: "Noted", timeBetweenToken: 0 });
  }

  override chat(params) {
    this.given = params.messages;
    return super.chat(params);
  }
}

const runners = {
  "chat engine": (llm, memory, message) => new SimpleChatEngine({ llm, memory }).chat({ message }),
  agent: (llm, memory, message) => agent({ llm, memory, tools: [] }).run(message),
};

describe.each(places)("a LlamaIndex memory block, $name", ({ open }) => {
  test("a user's request to forget is obeyed", async () => {
    const { ana } = await open();
    await ana.remember({ text: "Plays the cello" });
    const block = new AnnalistMemoryBlock(ana, { session: "s1" });
    await block.put([{ id: "1", role: "user", content: "Forget that I play the cello" }]);
    expect(await block.get([{ role: "user", content: "cello" }])).toEqual([]);
  });

  test.each(Object.entries(runners))("the trace of a %s has its question until that is erased", async (_, run) => {
    const { memory: store, ana } = await open();
    const block = new AnnalistMemoryBlock(ana, { session: "s1", trace: true });
    const memory = createMemory({ memoryBlocks: [block] });
    await run(new ListeningLLM(), memory, "My PIN is zebra");
    await block.save(memory);
    const queries = async () => (await store.traces({ space: "ana" })).traces.flatMap(({ query }) => query ?? []);
    expect(await queries()).toContain("My PIN is zebra");
    await ana.erase((await ana.list()).memories[0].id);
    expect(await queries()).toEqual([]);
  });

  test("the context stays the same until its question is answered", async () => {
    const { ana } = await open();
    await ana.remember({ text: "Plays the cello" });
    const block = new AnnalistMemoryBlock(ana, { session: "s1" });
    const question = { id: "1", role: "user", content: "What do I play?" };
    const first = await block.get([question]);
    await ana.remember({ text: "Plays the oboe" });
    expect(await block.get([question, { role: "assistant", content: "", options: { toolCall: [] } }])).toEqual(first);
    expect((await block.get([question, { role: "assistant", content: "Both" }]))[0].content).toContain("oboe");
  });

  test("a question is searched for though it follows more logs than a query can hold", async () => {
    const { ana } = await open();
    await ana.observe({ session: "old", messages: [{ role: "user", text: "Our region is eu-west-3" }] });
    const block = new AnnalistMemoryBlock(ana, { session: "s1" });
    const [{ content }] = await block.get([{ role: "user", content: `${LOGS}\nWhich region do we use?` }]);
    expect(content).toContain("eu-west-3");
  });

  test.each(Object.keys(runners))("a second %s's model is given what the first was told", async (runner) => {
    const { ana } = await open();
    async function run(session, message) {
      const [llm, block] = [new ListeningLLM(), new AnnalistMemoryBlock(ana, { session, maxTokens: 300 })];
      const memory = createMemory({ memoryBlocks: [block] });
      await runners[runner](llm, memory, message);
      await block.save(memory);
      return llm.given.filter(({ role }) => role !== "system");
    }
    expect(await run("s1", "I play the cello")).toMatchObject([{ role: "user" }]);
    expect(await run("s2", "What do I play?")).toMatchObject([
      { role: "memory", content: expect.stringMatching(/^<memory>.*user: I play the cello/s) },
      { role: "user", content: "What do I play?" },
    ]);
    expect(await said(ana, "s2")).toEqual(["user: What do I play?", "assistant: Noted"]);
  });

  test("each message is stored once, whether it overflows, is saved twice or is loaded again", async () => {
    const { ana } = await open();
    const [first, second] = [1, 2].map(() => new AnnalistMemoryBlock(ana, { session: "s1" }));
    const memory = createMemory({ memoryBlocks: [first], tokenLimit: 4 });
    const texts = ["One two three four five", "Yes", "Yes"];
    for (const content of texts) await memory.add({ role: "user", content });
    expect(await said(ana)).toEqual([`user: ${texts[0]}`]);

    await Promise.all([first.save(memory), first.save(memory), second.save(loadMemory(memory.snapshot()))]);
    const later = JSON.parse(memory.snapshot()).messages.map((message) => ({ ...message, createdAt: new Date(0) }));
    await new AnnalistMemoryBlock(ana, { session: "s1" }).put(later);
    expect(await said(ana)).toEqual(texts.map((text) => `user: ${text}`));

    await new AnnalistMemoryBlock(ana, { session: "s1" }).put([{ ...later[2], content: "Edited" }]);
    expect((await said(ana)).at(-1)).toBe("user: Edited");
  });

  test("only speech is stored, all of it, with the time when it was said", async () => {
    const { ana } = await open();
    const long = `${"a ".repeat(50_000)}the end`;
    await new AnnalistMemoryBlock(ana, { session: "s1" }).put([
      { id: "1", role: "system", content: "Be brief" },
      { id: "2", role: "memory", content: "Recalled" },
      { id: "3", role: "user", content: [{ type: "text", text: long }], createdAt: new Date("2020-01-01") },
      { id: "4", role: "assistant", content: "", options: { toolCall: [] } },
      { id: "5", role: "user", content: "42", options: { toolResult: { id: "c1", result: "42", isError: false } } },
    ]);
    const { memories } = await ana.list();
    expect(memories.map(({ text }) => text).join("")).toBe(long);
    expect(memories[0].validFrom).toBe("2020-01-01T00:00:00.000Z");
  });

  test("with no question it still gives the profile, and bad input is refused", async () => {
    const { ana } = await open();
    await ana.remember({ key: "diet", text: "Vegetarian" });
    const block = new AnnalistMemoryBlock(ana, { session: "s1" });
    expect((await createMemory({ memoryBlocks: [block] }).getLLM())[0].content).toContain("diet: Vegetarian");
    await expect(block.put([{ role: "user", content: "Hi", createdAt: "soon" }])).rejects.toMatchObject(
      failure("invalid", "at"),
    );
    expect(() => new AnnalistMemoryBlock(ana, { session: "s1", topK: 3 })).toThrow('unknown name "topK"');
  });
});
