import { describe, expect, test } from "vitest";
import { archiveOf, failure, storeOn, ways } from "../support/stores.ts";

/** Larger than any command may be. */
const PHOTO = "QUJD".repeat(400_000);
const text = (text) => ({ type: "text", text });

const chats = {
  OpenAI: [
    { role: "system", content: "Be brief" },
    {
      role: "user",
      content: [text("What is this?"), { type: "image_url", image_url: { url: `data:image/png;base64,${PHOTO}` } }],
    },
    {
      role: "assistant",
      content: null,
      refusal: null,
      tool_calls: [{ id: "c1", type: "function", function: { name: "look" } }],
    },
    { role: "tool", tool_call_id: "c1", content: "heron" },
    { role: "assistant", content: "A heron", annotations: [] },
  ],
  Anthropic: [
    { role: "user", content: [{ type: "image", source: { type: "base64", data: PHOTO } }] },
    { role: "user", content: "What is this?" },
    {
      role: "assistant",
      content: [
        { type: "thinking", thinking: "Hm" },
        { type: "tool_use", id: "c1", name: "look", input: {} },
      ],
    },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "c1", content: [text("heron")] }] },
    { id: "msg_1", type: "message", role: "assistant", content: [text("A heron")], stop_reason: "end_turn" },
  ],
  "the AI SDK": [
    { role: "user", content: "" },
    { role: "user", content: [text("What is this?"), { type: "image", image: Buffer.from(PHOTO) }] },
    {
      role: "assistant",
      content: [
        { type: "reasoning", text: "Hm" },
        { type: "tool-call", toolCallId: "c1", toolName: "look" },
      ],
    },
    { role: "tool", content: [{ type: "tool-result", toolCallId: "c1", output: { type: "text", value: "heron" } }] },
    { id: "m5", role: "assistant", parts: [{ type: "step-start" }, text("A heron")] },
  ],
};

describe.each(ways)("chat messages ($name)", ({ create }) => {
  test.each(Object.entries(chats))("those of %s keep their words, and the rest are counted", async (_, messages) => {
    const { memory, ana } = await storeOn(create());
    expect(await ana.observe({ messages })).toMatchObject({ results: { length: 3 }, skipped: 2 });
    const { memories } = await ana.turns("default");
    expect(memories.map(({ role, text, source }) => [role, text, source?.trust])).toEqual([
      ["user", "What is this?", undefined],
      ["tool", "heron", "untrusted"],
      ["assistant", "A heron", "untrusted"],
    ]);
    expect(await archiveOf(memory)).not.toContain("QUJD");
  });

  test("a message keeps its name and time, and a batch with nothing to keep writes nothing", async () => {
    const { ana } = await storeOn(create());
    expect(await ana.observe({ messages: [{ text: " " }] })).toEqual({ results: [], skipped: 1, revision: 0 });
    const at = "2024-05-01T09:00:00+02:00";
    const { results } = await ana.observe({ messages: [{ role: "user", name: "Ana", content: "Hi", at }] });
    expect(await ana.get(results[0].id)).toMatchObject({ speaker: "Ana", validFrom: at });
  });

  test.each([
    [{ role: "user" }, "text"],
    [{ role: "user", content: 7 }, "content"],
    [{ role: "user", text: "Hi", content: "Hello" }, "text"],
    [{ text: "Hi", speeker: "Ana" }, "speeker"],
  ])("%j is refused by name", async (message, field) => {
    const { ana } = await storeOn(create());
    await expect(ana.observe({ messages: [message] })).rejects.toMatchObject(failure("invalid", field));
  });
});
