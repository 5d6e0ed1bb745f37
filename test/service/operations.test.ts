import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { serve } from "../support/processes.ts";
import { startService } from "../support/service.ts";
import { collect, listed, openEmbedded } from "../support/stores.ts";

/** A stand-in embedding endpoint that answers nothing until it is released. */
async function heldEmbedder() {
  let release: () => void;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const asked = [];
  const url = await serve(async (request, response) => {
    const { input } = await json(request);
    asked.push(...input);
    await released;
    response.end(JSON.stringify({ data: input.map((_, index) => ({ index, embedding: [1, 0] })) }));
  });
  const env = {
    ANNALIST_EMBEDDER: "openai",
    ANNALIST_EMBEDDER_URL: url,
    ANNALIST_EMBEDDER_MODEL: "m",
    ANNALIST_EMBEDDER_DIMENSIONS: "2",
  };
  return { env, asked, release };
}

test("a slow embedding holds up no other request, and shows as lag in the metrics", async () => {
  const { env, asked, release } = await heldEmbedder();
  const { client, request } = await startService({ env });
  const ana = client().space("ana");
  await ana.rememberMany([{ text: "tea" }, { text: "coffee" }]);
  const slow = ana.recall("a drink");
  await vi.waitFor(() => expect(asked).toContain("a drink"), 10_000);
  await ana.remember({ text: "juice" });
  expect([await listed(ana), (await ana.recall("juice", { mode: "keyword" })).hits.length]).toEqual([
    ["tea", "coffee", "juice"],
    1,
  ]);
  const metrics = await (await request("GET", "/metrics")).text();
  release();
  expect(await slow).toMatchObject({ hits: { length: 2 }, degraded: [] });
  expect(metrics.split("\n")).toEqual(
    expect.arrayContaining([
      'annalist_requests_total{route="/v1/spaces/:space/remember",status="200"} 1',
      "annalist_appends_total 2",
      "annalist_events_appended_total 3",
      'annalist_projector_lag{projector="embeddings"} 3',
    ]),
  );
});

test("other requests are answered all through a large export that is read at full speed", async () => {
  const { client, dir } = await startService({ env: { ANNALIST_JOBS: "none" } });
  const { memory, ana } = await openEmbedded({ dir });
  for (let batch = 0; batch < 20; batch++) {
    await ana.observe({ session: `s${batch}`, messages: Array(1000).fill({ text: "x" }) });
  }
  await memory.close();
  const remote = client();
  let [answered, exporting] = [0, true];
  const archive = text(remote.export({ space: "ana" })).finally(() => {
    exporting = false;
  });
  for (; exporting; answered++) await remote.space("bo").get({ key: "k" });
  expect((await archive).split("\n")).toHaveLength(20_004);
  // The export has 40 pages, and a request gets its turn between any two.
  expect(answered).toBeGreaterThan(8);
});

test("logs are JSON, and hold no text, query, space or token", async () => {
  const { client, request, log, admin } = await startService();
  const zebra = client().space("zebra");
  await zebra.remember({ key: "zebra", text: "zebra" }, { reason: "zebra", actor: "zebra", idempotencyKey: "zebra" });
  await zebra.recall("zebra", { trace: true });
  await collect(zebra.events());
  await request("POST", "/v1/spaces/zebra/remember", { body: '{"zebra": zebra' });
  await request("POST", "/v1/spaces/zebra/get", { body: { zebra: 1 }, token: "zebra" });
  await request("GET", `/zebra?token=${admin}`);
  await vi.waitFor(() => expect(log).toHaveLength(6), 10_000);
  expect(log.join()).not.toMatch(/zebra|annalist_/);
  expect(log.map((line) => JSON.parse(line))).toMatchObject([
    { level: "info", route: "/v1/spaces/:space/remember", status: 200, caller: "admin" },
    {},
    { route: "/v1/spaces/:space/events", status: 200 },
    { status: 400, code: "invalid" },
    { status: 401 },
    { route: "other", status: 404 },
  ]);
});

test("the server outlives the reader of its log", async () => {
  const { child, request } = await startService();
  child.stderr.destroy();
  for (let n = 0; n < 3; n++) expect((await sleep(50).then(() => request("GET", "/healthz"))).status).toBe(200);
});

test("a body past its limit gets 413 before the rest of it is sent", async () => {
  const { url, admin } = await startService({ args: ["--port", "0", "--max-import-mb", "1"] });
  for (const path of ["/v1/spaces/ana/remember", "/v1/import"]) {
    for (const declared of [{ "content-length": 10 ** 9 }, {}]) {
      const request = httpRequest(url + path, {
        method: "POST",
        headers: { authorization: `Bearer ${admin}`, ...declared },
      });
      request.on("error", () => {}).write(" ".repeat(declared["content-length"] ? 1 : 3 * 2 ** 20));
      const [response] = await once(request, "response");
      expect(await json(response)).toMatchObject({ status: 413, code: "too_large" });
      request.destroy();
    }
  }
});

test("a token past its rate gets 429, another is not affected, and the client waits it out", async () => {
  const { request, token, client } = await startService({ args: ["--port", "0", "--rate-limit", "3"] });
  const other = await token("other", "read", "ana");
  for (const caller of ["wrong", undefined]) {
    const responses = await Promise.all(
      Array.from({ length: 20 }, () => request("POST", "/v1/spaces", { token: caller })),
    );
    const limited = responses.find(({ status }) => status === 429);
    expect([limited.headers.get("retry-after"), (await limited.json()).code]).toEqual(["1", "unavailable"]);
  }
  expect((await request("POST", "/v1/spaces", { token: other })).status).toBe(200);
  expect(await client().space("ana").remember({ text: "x" })).toMatchObject({ revision: 1 });
});

test("a stop finishes a write that was under way, ends the feeds, and exits cleanly", async () => {
  const { url, admin, child, exited, log, dir, request } = await startService();
  const feed = await request("GET", "/v1/spaces/ana/events");
  const writing = httpRequest(`${url}/v1/spaces/ana/remember`, {
    method: "POST",
    headers: { authorization: `Bearer ${admin}`, expect: "100-continue" },
  });
  await once(writing, "continue");
  child.kill("SIGTERM");
  await vi.waitFor(() => expect(log.join()).toContain("stopping"), 10_000);
  await feed.text();
  await sleep(200);
  await expect(request("GET", "/readyz")).rejects.toThrow();
  const [response] = await once(writing.end('{"memory":{"text":"last words"}}'), "response");
  expect(await json(response)).toMatchObject({ outcome: "created" });
  expect(await exited).toEqual([0, null]);
  expect(await listed((await openEmbedded({ dir })).ana)).toEqual(["last words"]);
});
