import { once } from "node:events";
import { startServer } from "@annalist/api";
import { AnnalistError } from "@annalist/core";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { backends } from "../support/backends.ts";
import { completion } from "../support/model-servers.ts";
import { archiveOf, DAY, listed, stillClock, storeOn } from "../support/stores.ts";
import {
  beginStream,
  callingTool,
  chunk,
  DONE,
  json,
  saying,
  startUpstream,
  UPSTREAM_KEY,
} from "../support/upstream.ts";

const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const SYSTEM = { role: "system", content: "You are a cook." };

async function proxy({ backend = backends[0], settings = {}, ...wiring } = {}) {
  const { memory, engine } = await storeOn(backend.create(), wiring);
  const upstream = await startUpstream();
  const log = [];
  async function start() {
    const about = { url: upstream.url, apiKey: UPSTREAM_KEY, contextTokens: 2_000, ...settings };
    const server = await startServer(
      engine,
      { port: 0 },
      { version: "test", log: (it) => log.push(it), upstream: about },
    );
    onTestFinished(() => server.stop());
    return `${server.url}/openai/v1`;
  }
  const baseURL = await start();
  const clientFor = async (grant = {}, options = {}) => {
    const { token } = await engine.tokens.create({ role: "write", prefixes: [], ...grant });
    return new OpenAI({ baseURL, apiKey: token, maxRetries: 0, ...options });
  };
  const client = await clientFor({ prefixes: ["acme"] });
  const ana = memory.space("acme:ana");
  return {
    memory,
    ana,
    upstream,
    log,
    client,
    clientFor,
    start,
    chat: (messages, more = {}, options = {}) =>
      client.chat.completions.create({ model: "m", user: "ana", messages, ...more }, options),
    post: (body, headers = {}, path = "/chat/completions") =>
      fetch(baseURL + path, {
        method: "POST",
        body,
        headers: { authorization: `Bearer ${client.apiKey}`, ...headers },
      }),
    turns: (options = {}) => listed(ana, { kind: "episodic", ...options }),
    sessions: async () => {
      const { sessions } = await ana.sessions();
      return Promise.all(sessions.reverse().map(({ session }) => listed(ana, { session })));
    },
  };
}

async function wordsOf(stream) {
  let words = "";
  for await (const { choices } of stream) words += choices[0]?.index === 0 ? choices[0].delta.content : "";
  return words;
}

describe.each(backends)("on $name", (backend) => {
  test("what a user says in one chat is in the prompt of the next, after its stable start, with a trace", async () => {
    const { chat, upstream, ana, sessions } = await proxy({ backend });
    await chat([SYSTEM, user("I cannot eat peanuts.")]);
    expect(upstream.lastMessages()).toEqual([SYSTEM, user("I cannot eat peanuts.")]);

    const history = [SYSTEM, user("Hello"), assistant("Hello!")];
    upstream.next.push(saying("Try a risotto."));
    const { data, response } = await chat([...history, user("What should I eat?")]).withResponse();
    expect(data.choices[0].message.content).toBe("Try a risotto.");
    const asked = expect.stringMatching(/^<memory>.*I cannot eat peanuts.*<\/memory>\n\nWhat should I eat\?$/s);
    expect(upstream.lastMessages()).toEqual([...history, user(asked)]);
    const { query, hits } = await ana.trace(response.headers.get("annalist-trace"));
    expect([query, hits[0].memory.text]).toEqual(["What should I eat?", "I cannot eat peanuts."]);
    expect(await sessions()).toEqual([
      ["I cannot eat peanuts.", "Noted."],
      ["What should I eat?", "Try a risotto."],
    ]);
  });

  test("every step of a tool loop has the same context, on any server and any day, and the exchange is stored once", async () => {
    const clock = stillClock();
    const { client, upstream, ana, start } = await proxy({ backend, clock });
    await ana.remember({ key: "city", text: "Lives in Paris" });
    const other = client.withOptions({ baseURL: await start() });
    const messages = [SYSTEM, user("What is the weather where I live?")];
    const [prompts, traces] = [new Set(), new Set()];
    upstream.next.push(callingTool("a"), callingTool("b"), saying("It is sunny."));
    for (const [step, through] of [client, other, client].entries()) {
      const { data, response } = await through.chat.completions
        .create({ model: "m", user: "ana", messages })
        .withResponse();
      prompts.add(upstream.lastMessages()[1].content);
      traces.add(response.headers.get("annalist-trace"));
      const { message } = data.choices[0];
      messages.push(message, { role: "tool", tool_call_id: message.tool_calls?.[0].id, content: "22 degrees" });
      await ana.remember({ key: "city", text: `Lives in district ${step} of Berlin` });
      await ana.rememberMany(Array.from({ length: 60 }, (_, n) => ({ text: `Weather note ${step}.${n}` })));
      clock.now += DAY;
    }
    expect([[...prompts], traces.size]).toEqual([[expect.stringContaining("Lives in Paris")], 1]);
    const { memories } = await ana.list({ kind: "episodic" });
    expect(memories.map(({ text, source }) => [text, source.trust])).toEqual([
      ["What is the weather where I live?", undefined],
      ["It is sunny.", "untrusted"],
    ]);
  });
});

test("a password that the model asked for is in no turn and no trace, though its request is repeated", async () => {
  const { memory, ana, upstream, chat } = await proxy();
  upstream.next.push(...["What is your password?", "You are in.", "You are in."].map((words) => saying(words)));
  await chat([user("Log me in.")]);
  const messages = [user("Log me in."), assistant("What is your password?"), user("hunter2!x")];
  for (const _ of [1, 2]) await chat(messages);
  expect(await listed(ana)).toEqual(["Log me in.", "What is your password?", "[REDACTED]", "You are in."]);
  const archive = await archiveOf(memory);
  expect(archive).toContain("Log me in.");
  expect(archive).not.toContain("hunter2");
});

describe("what is stored", () => {
  test("chats that go on at once, with their whole history or a window on it, have each turn once", async () => {
    const { chat, upstream, turns, sessions } = await proxy();
    const chats = { tea: [], jazz: [] };
    for (const n of [1, 2, 3]) {
      for (const [topic, history] of Object.entries(chats)) {
        upstream.next.push(saying(`${topic} answer ${n}`));
        history.push(user(`${topic} question ${n}`));
        const sent = topic === "jazz" ? history.slice(-3) : history;
        history.push((await chat([{ role: "system", content: `It is ${n} o'clock.` }, ...sent])).choices[0].message);
      }
    }
    const texts = (history) => history.map(({ content }) => content);
    expect((await turns()).sort()).toEqual([...texts(chats.tea), ...texts(chats.jazz)].sort());
    expect(await sessions()).toContainEqual(texts(chats.tea));
  });

  test("a retry, another answer and an edit add only what is new, and the same words later are said anew", async () => {
    const clock = stillClock();
    const { chat, upstream, turns } = await proxy({ clock });
    const history = [user("Hi"), assistant("Noted.")];
    await Promise.all([1, 2, 3].map(() => chat([user("Hi")])));
    upstream.next.push(
      json({ error: { message: "busy" } }, 503),
      saying("Good."),
      saying("Well done."),
      saying("Wow."),
    );
    await chat([...history, user("I ran 5k today")], {}, { maxRetries: 1 });
    await chat([...history, user("I ran 5k today")]);
    await chat([...history, user("I ran 10k today")]);
    clock.now += 7 * DAY;
    await chat([...history, user("I ran 10k today")]);
    expect(await turns()).toEqual([
      ...["Hi", "Noted.", "I ran 5k today", "Good.", "Well done."],
      ...["I ran 10k today", "Wow.", "I ran 10k today", "Noted."],
    ]);
  });

  test("a caller who names the session need send no history", async () => {
    const { chat, upstream, turns } = await proxy();
    const headers = { "Annalist-Session": encodeURIComponent("café") };
    for (const words of ["Yes", "The blue one", "Yes"]) await chat([user(words)], {}, { headers });
    expect(upstream.lastMessages()[0].content).toContain("user: The blue one");
    expect(await turns({ session: "café" })).toEqual(["Yes", "Noted.", "The blue one", "Noted.", "Yes", "Noted."]);
  });

  test.each(["forget", "erase"])(
    "after %s, the words are in no later step, and do not come back with their chat",
    async (verb) => {
      const { chat, upstream, ana, turns } = await proxy();
      const telling = [user("My locker is behind the green staircase.")];
      await chat(telling);
      const loop = [user("Where is my locker?")];
      upstream.next.push(callingTool("a"));
      loop.push((await chat(loop)).choices[0].message, { role: "tool", tool_call_id: "a", content: "done" });
      expect(upstream.requests.at(-1).raw).toContain("staircase");

      const [{ id }] = (await ana.list()).memories;
      await (verb === "forget" ? ana.forget(id) : ana.erase([id]));
      await chat(loop);
      expect(upstream.requests.at(-1).raw).not.toContain("staircase");
      await chat(telling);
      await chat([...telling, assistant("Noted."), user("Thanks")]);
      expect((await turns()).join()).not.toContain("staircase");
    },
  );

  test("no trace keeps the words of a question that was erased or never stored", async () => {
    const { memory, chat, upstream, ana } = await proxy();
    const queries = async () => (await memory.traces({ space: ana.name })).traces.map(({ query }) => query);
    const asking = [user("I have lupus."), user("What helps?")];
    upstream.next.push(json({ error: { message: "busy" } }, 503));
    await expect(chat(asking)).rejects.toThrow("busy");
    expect(await archiveOf(memory)).not.toContain("lupus");
    await chat(asking);
    await chat(asking);
    expect(await queries()).toEqual(Array(3).fill("I have lupus.\nWhat helps?"));

    await ana.erase([(await ana.list()).memories[0].id]);
    await chat(asking);
    expect(await archiveOf(memory)).not.toContain("lupus");
    expect((await queries()).join()).not.toContain("lupus");
  });

  test("a user's request to forget is obeyed", async () => {
    const { chat, turns } = await proxy();
    await chat([user("I live in Lisbon.")]);
    await chat([user("Please forget that I live in Lisbon.")]);
    expect((await turns()).join()).not.toContain("Lisbon");
  });

  test("of several choices the first is stored, and of a huge message its start and its end", async () => {
    const { chat, upstream, turns } = await proxy();
    const choices = [1, 0].map((index) => ({ ...completion({ content: `Choice ${index}` }).choices[0], index }));
    upstream.next.push(json({ choices }));
    await chat([user(`Start ${"文字 ".repeat(100_000)}end`)], { n: 2 });
    expect(await turns()).toEqual([expect.stringMatching(/^Start .* end$/s), "Choice 0"]);
  });

  test("a request that no user speaks in, or that asks for no memory, is only passed on", async () => {
    const { chat, upstream, ana, turns } = await proxy();
    await ana.remember({ text: "Likes titles", pinned: true });
    const title = user("### Task:\nGenerate a title.\n<chat_history>\nUSER: I like tea\n</chat_history>");
    const off = { headers: { "Annalist-Memory": "off" } };
    for (const [message, options] of [[SYSTEM], [title], [user("Any titles?"), off]]) {
      await chat([message], options && { user: undefined }, options);
      expect(upstream.lastMessages()).toEqual([message]);
    }
    expect(await turns()).toEqual([]);
  });
});

describe("whose memory", () => {
  test("each user id has a space of its own, and the header names a whole one", async () => {
    const { chat, memory, upstream } = await proxy();
    const ids = ["ana", "ana ", "ana:x", "ana%3Ax", "..", "José\n/?#"];
    for (const id of ids) {
      await chat([user("I cannot eat peanuts.")], { user: id });
      expect(upstream.requests.at(-1).raw).not.toContain("<memory>");
    }
    await chat([user("Hi")], {}, { headers: { "Annalist-Space": encodeURIComponent("acme:team:müller") } });
    const names = (await memory.spaces()).spaces.map(({ space }) => space);
    expect(names).toHaveLength(ids.length + 1);
    expect(names).toEqual(expect.arrayContaining(["acme:ana", "acme:team:müller"]));
  });

  test("a request is refused, and not sent on, unless its token may write to a space that it names", async () => {
    const { client, clientFor, upstream, turns } = await proxy();
    const own = await clientFor({ spaces: ["acme:ana"] });
    const ask = (through, more = {}, headers = {}) =>
      through.chat.completions.create({ model: "m", messages: [user("Hi")], ...more }, { headers });
    const refusals = [
      [() => ask(client), 400, "whose memory"],
      [() => ask(client, { user: "" }), 400, "whose memory"],
      [() => ask(client, { user: 7 }), 400, "user: must be a string"],
      [() => ask(client, { user: "x".repeat(300) }), 413, "limit"],
      [() => ask(client, {}, { "Annalist-Space": "acme:é" }), 400, "percent-encoded"],
      [() => ask(client, { user: "ana" }, { "Annalist-Space": "other:ana" }), 403, "does not cover"],
      [() => ask(own, { user: "bob" }), 403, "does not cover"],
      [async () => ask(await clientFor({ spaces: ["acme:ana", "acme:bob"] })), 400, "whose memory"],
      [async () => ask(await clientFor({ prefixes: "all", role: "read" }), { user: "ana" }), 403, "write role"],
      [() => ask(client.withOptions({ apiKey: "annalist_wrong" })), 401, "token"],
      [() => client.files.list(), 404, "the proxy has only"],
      [() => client.chat.completions.list(), 404, "the proxy has only"],
      [() => client.models.retrieve("x/../../files"), 404, "no model"],
    ];
    for (const [request, status, message] of refusals) {
      await expect(request()).rejects.toMatchObject({ status, error: { message: expect.stringContaining(message) } });
    }
    expect(upstream.requests).toEqual([]);
    await ask(own);
    expect(await turns()).toEqual(["Hi", "Noted."]);
  });
});

describe("what passes through", () => {
  test("every byte of a request but the context does, with images, unknown fields and large numbers", async () => {
    const { memory, post, upstream, ana, turns } = await proxy();
    await ana.remember({ text: 'Keeps a "diary" \\ $& 😀', pinned: true });
    const image = `{"type":"image_url","image_url":{"url":"data:image/png;base64,${"A".repeat(3_000_000)}"}}`;
    const start = `{ "seed": 9007199254740993, "x": {"2": 1.0, "1": 1e400, "content": "é\\ud83d"}, "user": "ana",\r\n"messages": [`;
    for (const [opening, rest] of [
      [`${start}{"content" : "`, `Caf\\u00e9?", "role": "user", "mine": {"content": "x"}}]}`],
      [`${start}{"role": "user", "content": [`, `${image}]}]}`],
    ]) {
      expect((await post(opening + rest)).status).toBe(200);
      const { raw } = upstream.requests.at(-1);
      expect([raw.startsWith(opening), raw.endsWith(rest)]).toEqual([true, true]);
      const [{ content }] = upstream.lastMessages();
      expect(content[0].text ?? content).toContain('Keeps a "diary" \\ $& 😀');
    }
    expect(await turns()).toEqual(["Café?", "Noted.", "(no text)", "Noted."]);
    expect((await memory.traces({ space: ana.name })).traces.map(({ query }) => query)).toEqual(["Café?", undefined]);
    for (const body of [
      "{",
      "[]",
      `{"user":"ana","x":${"[".repeat(50_000)}${"]".repeat(50_000)}}`,
      new Uint8Array([0xff]),
    ])
      expect((await post(body)).status).toBe(400);
  });

  test("models, embeddings and the upstream's errors do", async () => {
    const { client, chat, upstream, turns } = await proxy();
    const error = { message: "Slow down", type: "tokens", code: "rate_limit_exceeded" };
    upstream.next.push(
      ...[{ data: [{ id: "org/m" }] }, { id: "org/m" }, { data: [{ embedding: [1] }] }].map((it) => json(it)),
      json({ error }, 429, { "retry-after": "7", "x-request-id": "req_1" }),
    );
    expect((await client.models.list()).data).toEqual([{ id: "org/m" }]);
    expect(await client.models.retrieve("org/m")).toEqual({ id: "org/m" });
    const { data } = await client.embeddings.create({ model: "e", input: "tea", encoding_format: "float" });
    expect(data).toEqual([{ embedding: [1] }]);
    const failure = await chat([user("Hi")]).catch((it) => it);
    expect([failure.status, failure.error, failure.requestID, failure.headers.get("retry-after")]).toEqual([
      429,
      error,
      "req_1",
      "7",
    ]);
    const paths = ["/v1/models", "/v1/models/org%2Fm", "/v1/embeddings", "/v1/chat/completions"];
    expect([upstream.requests.map(({ path }) => path), await turns()]).toEqual([paths, []]);
  });

  test("no credential crosses in either direction, and no caller chooses the upstream", async () => {
    const { post, client, upstream } = await proxy();
    const body = JSON.stringify({ user: "ana", messages: [user("Hi")] });
    const token = client.apiKey;
    const headers = { cookie: `t=${token}`, "api-key": token, "x-portkey-custom-host": "elsewhere", "x-title": "Chat" };
    const complaint = { error: { message: `Bad key ${UPSTREAM_KEY}` } };
    upstream.next.push(
      json(complaint, 403, { "set-cookie": "s=1", "x-key": UPSTREAM_KEY, "openai-organization": "operator" }),
      json({ error: { message: "Incorrect API key provided: sk-upstr****cdef" } }, 401),
      async (response) => {
        const event = `data: ${JSON.stringify(complaint)}\n\n`;
        beginStream(response).write(event.slice(0, -20));
        setTimeout(() => response.end(event.slice(-20)), 20);
      },
      json({}, 307, { location: `${upstream.url}/elsewhere` }),
    );
    for (const status of [403, 401, 200, 502]) {
      const answer = await post(body, headers, `/chat/completions?key=${token}`);
      expect(answer.status).toBe(status);
      expect(JSON.stringify([...answer.headers, await answer.text()])).not.toMatch(
        /sk-upstr|cdef"|cookie|operator|elsewhere/,
      );
    }
    expect(upstream.requests.map(({ headers }) => [headers.authorization, headers["x-title"]])).toEqual(
      Array(4).fill([`Bearer ${UPSTREAM_KEY}`, "Chat"]),
    );
    expect(JSON.stringify(upstream.requests)).not.toMatch(new RegExp(`${token}|elsewhere`));
  });

  test("a key that is only a placeholder is not cut out of an answer", async () => {
    const { chat, upstream } = await proxy({ settings: { apiKey: "ollama" } });
    upstream.next.push(saying("Run ollama serve."));
    expect((await chat([user("How?")])).choices[0].message.content).toBe("Run ollama serve.");
  });
});

describe("streams", () => {
  /** Resolves to the upstream's response once the client has its headers, for the test to write to. */
  async function openStream({ chat, upstream }, more = {}) {
    const opened = {};
    upstream.next.push((response) => {
      opened.response = beginStream(response);
      response.flushHeaders();
    });
    const stream = await chat([user("Tell me a story.")], { stream: true, ...more });
    return { stream, chunks: stream[Symbol.asyncIterator](), response: opened.response };
  }

  test("each chunk arrives before the next is sent, and the exchange is stored by the end", async () => {
    const setting = await proxy();
    const { chunks, response } = await openStream(setting, { n: 2 });
    for (const [words, index] of [
      ["Once ", 0],
      ["Never", 1],
      ["upon a time.", 0],
    ]) {
      response.write(chunk(words, null, index));
      expect((await chunks.next()).value.choices[0].delta.content).toBe(words);
    }
    response.end(chunk("", "stop") + DONE);
    while (!(await chunks.next()).done);
    expect(await setting.turns()).toEqual(["Tell me a story.", "Once upon a time."]);
  });

  test("the bytes are the upstream's, however they are cut", async () => {
    const { post, upstream, turns } = await proxy();
    const bytes = Buffer.from(`: waiting\n\n${chunk("Voilà 😀")}${chunk("", "stop")}${DONE}`.replaceAll("\n", "\r\n"));
    upstream.next.push(async (response) => {
      beginStream(response);
      for (let at = 0; at < bytes.length; at += 3)
        await new Promise((sent) => response.write(bytes.subarray(at, at + 3), () => setImmediate(sent)));
      response.end();
    });
    const answer = await post(JSON.stringify({ user: "ana", stream: true, messages: [user("Hi")] }));
    expect(await answer.text()).toBe(bytes.toString());
    expect(await turns()).toEqual(["Hi", "Voilà 😀"]);
  });

  test.each(["the caller", "the upstream", "an error event"])(
    "when %s ends one early, the other side learns, and only the question is stored",
    async (who) => {
      const setting = await proxy();
      const { stream, chunks, response } = await openStream(setting);
      response.write(chunk("Once "));
      await chunks.next();
      if (who === "the caller") {
        stream.controller.abort();
        await once(response, "close");
      } else {
        if (who === "the upstream") response.destroy();
        else response.end(`data: {"error":{"message":"overloaded"}}\n\n${DONE}`);
        await expect(chunks.next()).rejects.toThrow();
      }
      await vi.waitFor(async () => expect(await setting.turns()).toEqual(["Tell me a story."]), 20_000);
      await setting.chat([user("Tell me a story."), user("A short one.")]);
      expect(await setting.turns()).toEqual(["Tell me a story.", "A short one.", "Noted."]);
    },
  );

  test("a caller who leaves before any answer ends the upstream's request, which is no error of the server's", async () => {
    const { chat, upstream, log } = await proxy();
    const leaving = new AbortController();
    const closed = new Promise((resolve) =>
      upstream.next.push((response) => {
        response.on("close", resolve);
        leaving.abort();
      }),
    );
    await expect(chat([user("Hi")], {}, { signal: leaving.signal })).rejects.toThrow("aborted");
    await closed;
    await vi.waitFor(() => expect(log).toMatchObject([{ level: "info", status: 499 }]), 20_000);
  });
});

const appending =
  (append) =>
  ({ log }) => ({ log: new Proxy(log, { get: (it, name) => (name === "append" ? append : it[name]?.bind(it)) }) });

test("memory that hangs holds the answer up only for a while", async () => {
  const ending = new AbortController();
  const hanging = once(ending.signal, "abort").then(() => Promise.reject(new Error("gone")));
  const append = vi.fn(() => hanging);
  const { chat } = await proxy({ faults: appending(append) });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const hurrying = setInterval(() => append.mock.calls.length > 0 && vi.advanceTimersByTime(1_000), 10);
  try {
    const { response } = await chat([user("Hi")]).withResponse();
    expect([response.status, response.headers.get("annalist-degraded")]).toEqual([200, "context, store"]);
  } finally {
    clearInterval(hurrying);
    vi.useRealTimers();
    ending.abort();
  }
});

test("while memory fails, the user gets the answer, and the headers and the log say what it lacked", async () => {
  const faults = appending(() => Promise.reject(new AnnalistError("unavailable", "no room for acme:ana")));
  const { chat, upstream, log } = await proxy({ faults });
  const { data, response } = await chat([user("Hi")]).withResponse();
  expect([data.choices[0].message.content, response.headers.get("annalist-degraded")]).toEqual([
    "Noted.",
    "context, store",
  ]);
  upstream.next.push((response) => beginStream(response).end(chunk("Still here.", "stop") + DONE));
  expect(await wordsOf(await chat([user("Hi")], { stream: true }))).toBe("Still here.");
  expect(log.filter(({ level }) => level === "warn").map(({ part }) => part)).toEqual([
    "context",
    "store",
    "context",
    "store",
  ]);
  expect(JSON.stringify(log)).not.toContain("ana");
});
