import { text } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { connect } from "annalist/client";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { built, finished, serve, startNode } from "../support/processes.ts";
import { startService } from "../support/service.ts";
import { collect, failure, listed } from "../support/stores.ts";

test("a write whose answer is lost, late or a proxy's error is retried, and stored once", async () => {
  const service = await startService();
  const mishaps = [(response) => response.destroy(), () => {}, (response) => response.writeHead(502).end("<html>")];
  const url = await serve(async (request, response) => {
    const answer = await (await service.request("POST", request.url, { body: await text(request) })).text();
    (mishaps.shift() ?? (() => response.end(answer)))(response);
  });
  const ana = service.client({ url, timeoutMs: 1500 }).space("ana");
  expect(await ana.observe({ session: "s", messages: [{ text: "once" }] })).toMatchObject({ revision: 1 });
  expect([mishaps, await listed(ana)]).toEqual([[], ["once"]]);
});

test("a feed ends at its signal, even after a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const url = await serve((_, response) => response.write('id: 1\ndata: {"revision":1}\n\n'));
  const stop = new AbortController();
  const events = connect({ url, token: "t" }).space("ana").events({ follow: true, signal: stop.signal });
  const feed = events[Symbol.asyncIterator]();
  await feed.next();
  const end = feed.next();
  for (const _ of [1, 2]) await setImmediate().then(collectGarbage);
  stop.abort();
  expect(await end).toMatchObject({ done: true });
}, 10_000);

test("it gives up after its retries, and retries neither a refusal nor a traced read", async () => {
  let [requests, answer] = [0, (_) => {}];
  const url = await serve((_, response) => requests++ + answer(response));
  const ana = connect({ url, token: "t", timeoutMs: 300, retries: 1 }).space("ana");
  await expect(ana.list()).rejects.toMatchObject(failure("unavailable", "no answer in 300 ms"));
  await expect(ana.recall("x", { trace: true })).rejects.toMatchObject(failure("unavailable"));
  answer = (response) =>
    response.writeHead(409).end(JSON.stringify({ title: "", status: 409, code: "conflict", detail: "stale" }));
  await expect(ana.forget("id")).rejects.toMatchObject(failure("conflict", "stale"));
  expect(requests).toBe(4);
});

test("an export or a feed that is cut short is an error, never a shorter answer", async () => {
  const url = await serve((request, response) =>
    request.url.includes("export") ? response.write("part", () => response.destroy()) : response.end("retry: 1000\n\n"),
  );
  const client = connect({ url, token: "t", retries: 0 });
  await expect(text(client.export())).rejects.toMatchObject(failure("unavailable"));
  await expect(collect(client.space("ana").events())).rejects.toMatchObject(failure("unavailable", "early"));
});

test.each([
  [{ url: "localhost:7410", token: "t" }, "url"],
  [{ url: "http://localhost" }, "token"],
  [{ url: "http://localhost", token: "t", timeout: 1 }, "timeout"],
])("connect refuses %j", (options, field) => expect(() => connect(options)).toThrow(field));

test("it loads no native module", async () => {
  const addons = (entry) => {
    const program = `const loaded = []; const { dlopen } = process; process.dlopen = (...given) => loaded.push(given[1]) && dlopen(...given);
      const api = await import("${built(entry)}");
      await (api.connect?.({ url: "http://localhost", token: "t" }) ?? (await api.openMemory({ dir: process.argv[1] }))).close();
      console.log(loaded.length);`;
    return finished(startNode(["--input-type=module", "--eval", program, temporaryFolder()]));
  };
  expect([(await addons("client")).stdout, (await addons("index")).stdout]).toEqual(["0\n", "1\n"]);
});
