import { findByFirstRules } from "@annalist/adapters";
import { describe, expect, test } from "vitest";
import { nextMessages, storedTurns } from "../../services/agents/src/turns.ts";
import { backends, temporaryFolder } from "../support/backends.ts";
import { listed, openEmbedded, storeOn } from "../support/stores.ts";
import { assistant, user } from "../support/turns.ts";
import cases from "./secrets-asked.json" with { type: "json" };

const session = "s";
const MARK = "[REDACTED]";
const CHAT = [user("Log me in."), assistant("What is your password?"), user("hunter2!x"), assistant("You are in.")];
const MORE = [user("iPhone15"), assistant("A good phone.")];
const kept = (messages) => messages.map(({ text }) => text.replace("hunter2!x", MARK));
const withIds = (messages) => messages.map((message, index) => ({ ...message, id: `m${index}` }));
const formerRules = { secrets: { find: findByFirstRules, redactAll: false } };

// The cases are model-labelled. Each secret stands between « and ».
test.each(Object.entries(cases))("an answer that is %s is stored as its label says", async (_, pairs) => {
  const { ana } = await openEmbedded();
  const said = (rewrite) => pairs.flatMap(([question, answer]) => [assistant(question), user(rewrite(answer))]);
  await ana.observe({ messages: said((answer) => answer.replace(/[«»]/g, "")) });
  const expected = said((answer) => answer.replace(/«.*?»/g, MARK)).map(({ text }) => text);
  expect(await listed(ana, { limit: 1_000 })).toEqual(expected);
});

describe.each(backends)("a password that was asked for, on $name", ({ create }) => {
  const [whole, identified] = [[...CHAT, ...MORE], withIds([...CHAT, ...MORE])];

  test.each([
    ["in one call", [whole]],
    ["a message at a time", whole.map((message) => [message])],
    ["an exchange at a time", [CHAT.slice(0, 2), CHAT.slice(2), MORE]],
    ["whole with each message", whole.slice(1).map((_, index) => whole.slice(0, index + 2))],
    ["in a window that starts with it", [CHAT, whole.slice(2)]],
    ["again under its id", [identified, identified.slice(2, 3)]],
  ])("is redacted when it comes %s, and the chat is stored once", async (_, calls) => {
    const { ana } = await storeOn(create());
    for (const messages of [...calls, whole, whole]) await ana.observe({ session, messages });
    expect(await listed(ana, { status: "all" })).toEqual(kept(whole));
  });

  test("is redacted though its question is still being stored, and in its own session only", async () => {
    const { ana } = await storeOn(create());
    const say = (session, message) => ana.observe({ session, messages: [message] });
    const [, other, own] = await Promise.all([say("a", CHAT[1]), say("b", CHAT[2]), say("a", CHAT[2])]);
    expect([other, own].map(({ results }) => results[0].redacted)).toEqual([undefined, ["password"]]);
  });

  test("stays redacted when it is sent again long after, and its question is erased", async () => {
    const { ana } = await storeOn(create());
    const since = Array.from({ length: 30 }, (_, n) => user(`Note ${n}`));
    const { results } = await ana.observe({ session, messages: withIds([...CHAT, ...since]) });
    await ana.erase(results[1].id);
    const again = await ana.observe({ session, messages: [withIds(CHAT)[2]] });
    expect(again.results).toMatchObject([{ id: results[2].id, outcome: "unchanged" }]);
  });

  test("leaves alone an earlier answer that a window starts with", async () => {
    const { ana } = await storeOn(create());
    const chat = [assistant("Which phone?"), ...MORE, ...CHAT];
    for (const messages of [chat.slice(0, -2), chat.slice(1)]) await ana.observe({ session, messages });
    expect(await listed(ana)).toEqual(kept(chat));
  });

  test("leaves alone another answer that gets the same reply", async () => {
    const { ana } = await storeOn(create());
    const calls = [
      [...CHAT, user("Order a case."), assistant("For which phone?")],
      [MORE[0], CHAT[3]],
    ];
    for (const messages of calls) await ana.observe({ session, messages });
    expect(await listed(ana)).toEqual(kept(calls.flat()));
  });

  test("is known again in a chat that an earlier release stored", async () => {
    const connect = create();
    await (await storeOn(connect, formerRules)).ana.observe({ session, messages: CHAT });
    const { results } = await (await storeOn(connect)).ana.observe({ session, messages: CHAT });
    expect(results.map(({ outcome }) => outcome)).toEqual(CHAT.map(() => "unchanged"));
  });
});

test("an answer is redacted in its copy, after its speaker's other turns, and whoever asked", async () => {
  const { ana } = await openEmbedded();
  const asked = [assistant("Enter your PIN."), assistant("I will wait."), user("One moment")];
  await ana.observe({ session, messages: asked });
  const copied = await ana.observe({ session, messages: [{ ...user("4821"), metadata: { parts: ["4821\n"] } }] });
  expect(await ana.get(copied.results[0].id)).toMatchObject({ text: MARK, metadata: { parts: [`${MARK}\n`] } });

  const texts = { Ana: "what's the wifi password?", Ben: "hunter2!x", Cy: "Brilliant" };
  const messages = Object.entries(texts).map(([speaker, text]) => ({ speaker, text }));
  await ana.observe({ session: "group", messages });
  expect(await listed(ana, { session: "group" })).toEqual(kept(messages));
});

test.each(["context", "recall"])("a traced %s does not keep the answer as its query", async (read) => {
  const { ana } = await openEmbedded();
  const queryKept = async (query) =>
    (await ana.trace((await ana[read](query, { session, mode: "keyword", trace: true })).trace)).query;
  for (const messages of [CHAT.slice(0, 2), CHAT.slice(0, 3)]) {
    await ana.observe({ session, messages });
    expect(await queryKept("hunter2!x")).toBe(MARK);
  }
  await ana.observe({ session, messages: CHAT });
  expect(await queryKept("iPhone15")).toBe("iPhone15");
});

test("the id that a hook gives an answer does not depend on its secret", async () => {
  const { ana } = await openEmbedded();
  const cwd = temporaryFolder();
  await ana.observe({ session, messages: nextMessages([{ type: "answer", text: "Enter your PIN" }], cwd, []) });
  const stored = await storedTurns(ana, session);
  const [one, other] = ["4821", "7730"].map((text) => nextMessages([{ type: "prompt", text }], cwd, stored));
  expect(one).toMatchObject([{ content: MARK }]);
  expect(one).toEqual(other);
});

test("an imported answer is redacted though only its user's rows name the user", async () => {
  const { memory } = await openEmbedded();
  const file = Buffer.from(
    "session_id,user_id,role,content\n1,u,user,Hi\n1,,assistant,Enter your PIN\n1,u,user,4821\n",
  );
  expect(await memory.import(file, { space: "ana" })).toMatchObject({ imported: 3, redacted: ["PIN"] });
});

describe.each([
  ["ids", withIds],
  ["no ids", (rows) => rows],
])("an imported log with %s", (_, identify) => {
  const rows = [...CHAT.slice(0, 2), { ...MORE[0], session: "other" }, ...CHAT.slice(2)];
  const fileWith = (password) =>
    Buffer.from(
      identify(rows)
        .map((row) => JSON.stringify({ session, ...row }).replace("hunter2!x", password))
        .join("\n"),
    );

  test("has the answer in neither its turns nor their fingerprints", async () => {
    const { memory } = await openEmbedded();
    const turnsWith = async (password, space) => {
      expect(await memory.import(fileWith(password), { space })).toMatchObject({ redacted: ["password"] });
      return (await memory.space(space).list()).memories.map(({ text, source }) => [text, source?.fingerprint]);
    };
    const turns = await turnsWith("hunter2!x", "ana");
    expect(turns.map(([text]) => text).sort()).toEqual(kept(rows).sort());
    expect(await turnsWith("Tr0ub4dor&3", "ben")).toEqual(turns);
  });

  test("that an earlier release imported is corrected, and not doubled", async () => {
    const connect = backends[0].create();
    await (await storeOn(connect, formerRules)).memory.import(fileWith("hunter2!x"), { space: "ana" });
    const { memory, ana } = await storeOn(connect);
    expect(await memory.import(fileWith("hunter2!x"), { space: "ana" })).toMatchObject({ imported: 0, revised: 1 });
    expect((await listed(ana)).sort()).toEqual(kept(rows).sort());
  });
});
