// A chatbot that remembers, for any OpenAI-compatible endpoint. docs/tutorial.md explains it.
// Usage: node examples/chatbot.mjs [USER]

import { createInterface } from "node:readline";
import { openMemory } from "annalist";

// `openMemory` reads the same variables, so the model that answers also draws facts from the chat.
const { ANNALIST_CHAT_URL: url, ANNALIST_CHAT_MODEL: model, ANNALIST_CHAT_KEY: key } = process.env;
if (!url || !model) {
  console.error("Set ANNALIST_CHAT_URL, such as http://127.0.0.1:8080/v1, and ANNALIST_CHAT_MODEL.");
  process.exit(2);
}
const endpoint = `${url.replace(/\/$/, "")}/chat/completions`;

const memory = await openMemory();
const user = memory.space(`user:${process.argv[2] ?? "me"}`);
const session = new Date().toISOString();

/** @type {(messages: { role: string, content: string }[]) => Promise<string>} */
async function callModel(messages) {
  const response = await fetch(endpoint, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ model, messages }),
  }).catch(({ cause }) => Promise.reject(new Error(`${endpoint} cannot be reached: ${cause?.message}`)));
  if (!response.ok) throw new Error(`${endpoint} answered ${response.status}: ${await response.text()}`);
  return (await response.json()).choices[0].message.content;
}

/** Keeps what a model wrote from sending commands to the terminal. @type {(text: string) => void} */
const print = (text) => console.log(text.replace(/(?![\n\t])\p{Cc}/gu, "\ufffd"));

/** @type {(text: string) => Promise<void>} */
async function chat(text) {
  const context = await user.context(text, { session, trace: true });
  const question = { role: "user", content: text };
  const reply = await callModel([
    { role: "system", content: "You are a helpful assistant. Be brief." },
    // The context goes after all that stays the same, which the provider's prompt cache can then keep.
    { role: "user", content: `${context.text}\n\n${text}`.trim() },
  ]);
  print(`bot: ${reply}`);

  const messages = [question, { role: "assistant", content: reply }];
  const { extracted } = await user.observe({ session, messages }, { extract: true });
  for (const { type, memory } of extracted?.changes ?? []) print(`  (${type}: ${memory.text})`);
  for (const { message } of extracted?.failures ?? []) print(`  (no facts were drawn: ${message})`);
}

console.log(`You are ${user.name}. Type a message, or press Ctrl+D to leave.`);
for await (const line of createInterface({ input: process.stdin })) {
  if (line.trim()) await chat(line).catch((error) => print(`error: ${error.message}`));
}
await memory.close();
