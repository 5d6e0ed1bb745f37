import { openAiChat } from "@annalist/adapters";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { setVariables } from "../support/hub.ts";
import { chatServers, completion, modelServer, refusal } from "../support/model-servers.ts";
import { serve } from "../support/processes.ts";
import { listed, openEmbedded } from "../support/stores.ts";

const OPERATIONS = JSON.stringify({ operations: [{ op: "add", text: "Likes tea" }] });

/** Runs one job on one turn, and gives what it stored and how it failed. */
async function run(job: "extract" | "compress", chat) {
  const { ana } = await openEmbedded({ chat });
  await ana.observe({ messages: [{ role: "user", text: "tea" }] });
  const { failures } = await (job === "extract" ? ana.extract() : ana.compress({ keep: 0 }));
  const written = (await listed(ana)).filter((text) => text !== "tea" && !text.startsWith("Turns read"));
  return { stored: [...new Set(written)], failures: failures.map(({ message }) => message) };
}

const saying = (reply: string) => ({ id: "own", complete: async () => reply });
const failed = (message: string) => ({ stored: [], failures: [expect.stringContaining(message)] });

describe.each(Object.entries(chatServers))("a stand-in for %s", (_, answering) => {
  test("takes the schema of an extraction at the first request", async () => {
    const { endpoint, requests } = await modelServer(answering(OPERATIONS));
    expect(await run("extract", endpoint)).toEqual({ stored: ["Likes tea"], failures: [] });
    expect(requests).toMatchObject([{ response_format: { json_schema: { strict: true } } }]);
  });

  test("has its summary stored without its reasoning", async () => {
    const { endpoint } = await modelServer(answering("Ana likes tea."));
    expect(await run("compress", endpoint)).toEqual({ stored: ["Ana likes tea."], failures: [] });
  });
});

describe("the end of a reply", () => {
  const content = OPERATIONS;
  const reasons = ["length", "content_filter", "tool_calls", "model_length", "error", "abort", "repetition", "refusal"];

  test.each([
    ...reasons.map((reason) => [`did not finish its reply (${reason})`, completion({ content }, reason)]),
    ["PROHIBITED_CONTENT", { choices: [{ index: 0, finish_reason: "content_filter: PROHIBITED_CONTENT" }] }],
    ["did not finish its reply", { ...completion({ content }, null), usage: { completion_tokens: 0 } }],
    ["refused to answer", completion({ content: null, refusal: "No." })],
    ["refused to answer", completion({ content: [{ type: "text", text: content }, { type: "refusal" }] })],
    ["answered with no text", completion({ content: null, reasoning_content: content })],
    ["answered with no text", completion({ content: [{ type: "thinking", text: content }] })],
    ["middle of its reasoning", completion({ content: `<think>Perhaps ${content}` })],
    ["is empty", completion({ content: `<think>Perhaps ${content}</think>\n` })],
    ["did not answer with a chat completion", { choices: [] }],
    ["did not answer with a chat completion", { error: { message: "Overloaded" } }],
  ])("nothing is stored of a reply that fails with %j (%#)", async (message, reply) => {
    const { endpoint } = await modelServer(() => reply);
    expect([await run("extract", endpoint), await run("compress", endpoint)]).toEqual([
      failed(message),
      failed(message),
    ]);
  });

  test.each(["STOP", "eos", "eos_token", "end_turn", "stop_sequence", "", null, undefined])(
    "the reason %j is a normal one",
    async (finish_reason) => {
      const { endpoint } = await modelServer(() => ({ choices: [{ finish_reason, message: { content } }] }));
      expect((await run("extract", endpoint)).stored).toEqual(["Likes tea"]);
    },
  );
});

describe("an outage", () => {
  const answering = (status: number, body: string) => (response) =>
    response.writeHead(status, { "retry-after": "0" }).end(body);

  test.each([
    ["did not answer within 100 ms", () => {}, 100],
    ["did not answer within 100 ms", (response) => response.write("{"), 100],
    ["did not answer with JSON", answering(200, "<html>Sign in</html>")],
    ["did not answer with JSON", answering(200, "")],
    ["answered 429", answering(429, "{}")],
    ["answered 502", answering(502, "<html>Bad gateway</html>")],
  ])("is a model that %s, and it ends the run (%#)", async (message, answer, timeoutMs = 60_000) => {
    const url = await serve((_, response) => answer(response));
    const { ana } = await openEmbedded({ chat: { url, model: "m", timeoutMs } });
    for (const session of ["a", "b"]) await ana.observe({ session, messages: [{ role: "user", text: "tea" }] });
    expect((await ana.extract()).failures).toMatchObject([{ message: expect.stringContaining(message), outage: true }]);
  });
});

describe("what a model writes", () => {
  test.each([
    '<think>A 5" cup?</think>\nLikes tea.',
    "<thought>Hm</thought><thinking>Hm</thinking>Likes tea.",
    "[THINK]Hm[/THINK]Likes tea.",
    "Hm.\n</think>\nLikes tea.",
    "Likes tea.\n<think>Is that all?</think>",
  ])("the reasoning in %j is not stored", async (reply) => {
    expect((await run("compress", saying(reply))).stored).toEqual(["Likes tea."]);
  });

  test.each(["Asked what the <think> tag does.", "Strips `</think>` from replies."])(
    "the tag that %j only mentions stays",
    async (text) => {
      expect((await run("compress", saying(text))).stored).toEqual([text]);
    },
  );

  test("operations that were only considered are not applied, and a fact may hold a tag", async () => {
    expect(await run("extract", saying(`<think>${OPERATIONS}?</think>No.`))).toEqual(failed("no complete JSON"));
    const text = "Wraps notes in <think> and </think>";
    const reply = JSON.stringify({ operations: [{ op: "add", text }] });
    expect((await run("extract", saying(reply))).stored).toEqual([text]);
  });

  test("a fact is kept though its other fields are null or blank", async () => {
    const relation = { subject: "", predicate: "", object: "" };
    const nulls = { id: null, key: null, kind: null, validFrom: null, importance: null, tags: null, why: null };
    const reply = JSON.stringify({ operations: [{ op: "add", sources: [], text: "Likes tea", relation, ...nulls }] });
    expect((await run("extract", saying(reply))).stored).toEqual(["Likes tea"]);
  });
});

describe("a refusal of a request with a schema", () => {
  /** Asks about each text in turn, and gives for each request whether it had a schema. */
  async function asker(refuse) {
    const { endpoint, requests } = await modelServer(
      ({ messages, response_format }) => refuse(messages[0].content, response_format) || completion({ content: "{}" }),
    );
    const chat = openAiChat(endpoint);
    const options = { schema: { type: "object" }, signal: new AbortController().signal };
    return async (...texts) => {
      for (const content of texts) await chat.complete([{ role: "user", content }], options).catch(() => {});
      return requests.splice(0).map((request) => "response_format" in request);
    };
  }

  test("is remembered for an hour if the server takes no schemas", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const ask = await asker((_, format) => format && refusal(400, "This response_format type is unavailable now"));
    expect(await ask("a", "b", "c")).toEqual([true, false, false, false]);
    vi.setSystemTime(Date.now() + 3_600_000);
    expect(await ask("d", "e")).toEqual([true, false, false]);
  });

  test.each([
    ["the text is refused either way", () => refusal(400, "No")],
    ["the two are too long together", (format) => format && refusal(400, "The maximum context length is 8192")],
    ["the request is too large", (format) => format && refusal(413, "No")],
  ])("is not remembered if %s", async (_, refuse) => {
    const ask = await asker((text, format) => text === "bad" && refuse(format));
    expect(await ask("bad", "good")).toEqual([true, false, true]);
  });

  test("is not remembered of a server that has taken one", async () => {
    const ask = await asker((text, format) => text === "bad" && format && refusal(400, "No"));
    expect(await ask("good", "bad", "good")).toEqual([true, true, false, true]);
  });
});

test.each([undefined, "ours"])("no OPENAI_ variable has an effect, with the key %j", async (apiKey) => {
  const other = await modelServer(() => ({}));
  const secrets = ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"].map((name) => [`OPENAI_${name}`, "leaked"]);
  setVariables({
    ...Object.fromEntries(secrets),
    OPENAI_CUSTOM_HEADERS: "x-token: leaked\nauthorization: leaked",
    OPENAI_BASE_URL: other.endpoint.url,
    OPENAI_LOG: "debug",
  });
  const debug = vi.spyOn(console, "debug");
  onTestFinished(() => debug.mockRestore());
  const { endpoint, requests } = await modelServer(chatServers.OpenAI(OPERATIONS));
  await run("extract", { ...endpoint, url: `${endpoint.url}/?api-version=1`, apiKey });
  expect(requests.map(({ path, headers }) => [path, headers.authorization])).toEqual([
    ["/v1/chat/completions?api-version=1", apiKey && "Bearer ours"],
  ]);
  expect(JSON.stringify(requests)).not.toContain("leaked");
  expect([other.requests, debug.mock.calls]).toEqual([[], []]);
});
