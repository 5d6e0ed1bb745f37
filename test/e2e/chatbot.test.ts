import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { built, finished, ROOT, serve, startNode } from "../support/processes.ts";

test("the example chatbot answers a later run from what an earlier one was told, and survives a model's failure", async () => {
  const prompts = [];
  const base = await serve(async (request, response) => {
    const { messages, response_format: isExtraction } = await json(request);
    const asked = messages.at(-1).content;
    if (asked === "Fail") return response.writeHead(400).end("no");
    if (!isExtraction) prompts.push(messages);
    const operations =
      asked.includes("I keep bees") && prompts.length === 1 ? [{ op: "add", text: "Is a beekeeper" }] : [];
    const content = isExtraction ? JSON.stringify({ operations }) : "Noted\u001b[2J";
    response.end(JSON.stringify({ choices: [{ message: { content } }] }));
  });
  const cwd = temporaryFolder();
  const program = readFileSync(join(ROOT, "examples/chatbot.mjs"), "utf8");
  writeFileSync(join(cwd, "chatbot.mjs"), program.replace('"annalist"', `"${built("index")}"`));
  async function run(user, input) {
    const child = startNode(["chatbot.mjs", user], {
      cwd,
      env: { ANNALIST_CHAT_URL: `${base}/v1`, ANNALIST_CHAT_MODEL: "m" },
    });
    return (await finished(child, input)).stdout.split("\n").slice(1, -1);
  }

  expect(await run("ana", "Fail\nI keep bees\n")).toEqual([
    expect.stringMatching(/^error: .* answered 400/),
    "bot: Noted\ufffd[2J",
    "  (remembered: Is a beekeeper)",
  ]);
  await run("ana", "What is my hobby?\n");
  await run("bo", "What is my hobby?\n");
  expect(prompts.map(([, { content }]) => content.includes("Is a beekeeper"))).toEqual([false, true, false]);
  expect(new Set(prompts.map(([system]) => system.content)).size).toBe(1);
});
