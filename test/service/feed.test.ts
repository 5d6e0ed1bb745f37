import { once } from "node:events";
import { get } from "node:http";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { startService } from "../support/service.ts";
import { collect, failure, openEmbedded } from "../support/stores.ts";

/** Writes 40 MB, far more than a socket holds. Returns the last id. */
async function fill(dir) {
  const { ana } = await openEmbedded({ dir });
  let last: string;
  for (let n = 0; n < 100; n++) {
    const { results } = await ana.rememberMany(
      [1, 2, 3, 4].map((part) => ({ kind: "state", text: `${n}.${part} ${"x".repeat(99_000)}` })),
    );
    last = results[3].id;
  }
  return last;
}

test("a plain feed resumes after Last-Event-ID, and goes on to new events", async () => {
  const { request, client } = await startService();
  const ana = client().space("ana");
  await ana.rememberMany([{ text: "one" }, { text: "two\n\nid: 9" }]);
  const response = await request("GET", "/v1/spaces/ana/events?after=0", { headers: { "last-event-id": "1" } });
  expect(response.headers.get("content-type")).toBe("text/event-stream");
  await ana.remember({ text: "three" });
  let received = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    received += chunk;
    if (received.includes("three")) break;
  }
  expect(received.match(/^id: .*/gm)).toEqual(["id: 2", "id: 3"]);
  expect((await request("GET", "/v1/spaces/ana/events", { headers: { "last-event-id": "4" } })).status).toBe(400);
});

test("a follower sees no gap and no repeat across a graceful stop and a kill, while writes go on", async () => {
  let service = await startService();
  const ana = service.client({ retries: 20 }).space("ana");
  const writing = (async () => {
    for (let n = 1; n <= 120; n++) {
      await ana.observe({ session: "s", messages: [{ text: `turn ${n}` }] }).then(() => sleep(10));
    }
  })();
  const seen = [];
  for await (const { revision, payload } of ana.events({ follow: true })) {
    seen.push(`${revision} ${payload.content.text}`);
    if (revision === 120) break;
    if (revision !== 20 && revision !== 60) continue;
    service.child.kill(revision === 20 ? "SIGTERM" : "SIGKILL");
    await service.exited;
    service = await service.restart();
  }
  await writing;
  expect(seen).toEqual(Array.from({ length: 120 }, (_, index) => `${index + 1} turn ${index + 1}`));
  expect(await ana.verify()).toMatchObject({ ok: true, revision: 120 });
});

test("revoking a token ends its feed", async () => {
  const { token, cli, client } = await startService();
  await client().space("ana").remember({ text: "before" });
  const feed = client({ token: await token("bot", "read", "ana") })
    .space("ana")
    .events({ follow: true })
    [Symbol.asyncIterator]();
  await feed.next();
  const ended = expect(feed.next()).rejects.toMatchObject(failure("unauthorized", "revoked"));
  await cli("token", "revoke", "bot");
  await ended;
});

test.each(["/v1/spaces/ana/events?follow=false", "/v1/export"])(
  "behind a reader that has stopped, %s makes no more than the socket holds, and other requests go on",
  async (path) => {
    const { url, admin, dir, client } = await startService();
    const last = await fill(dir);
    const [response] = await once(get(url + path, { headers: { authorization: `Bearer ${admin}` } }), "response");
    await sleep(1500);
    // Had the server run ahead into its own memory, it would have the last of these 40 MB there by now.
    await client().space("ana").erase(last);
    let received = "";
    for await (const chunk of response) received += chunk;
    expect([received.includes("99.3 x"), received.includes("99.4 x")]).toEqual([true, false]);
  },
);

test("stalled streams are few for each token, and end at a revocation or a stop without being read", async () => {
  const { url, admin, dir, token, cli, log, child, exited } = await startService();
  await fill(dir);
  const open = async (path, token) =>
    (await once(get(url + path, { headers: { authorization: `Bearer ${token}` } }), "response"))[0].on(
      "error",
      () => {},
    );
  const bot = await token("bot", "read", "ana");
  const exports = [];
  for (let n = 0; n < 5; n++) exports.push((await open("/v1/export", bot)).statusCode);
  expect(exports).toEqual([200, 200, 200, 200, 429]);
  await Promise.all([bot, admin].map((it) => open("/v1/spaces/ana/events", it)));
  const ended = (caller) => log.filter((line) => line.includes(`"caller":"${caller}"`)).length;
  await cli("token", "revoke", "bot");
  await vi.waitFor(() => expect([ended("bot"), ended("admin")]).toEqual([6, 0]), 15_000);

  const silent = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  await once(silent, "connect");
  child.kill("SIGTERM");
  // A stop that waited for either would take its whole grace of 20 seconds.
  expect(await Promise.race([exited, sleep(15_000, "still running", { ref: false })])).toEqual([0, null]);
});

test("feeds that were queued on a connection end with it", async () => {
  const { url, admin, log } = await startService();
  const socket = connect(new URL(url).port, "127.0.0.1");
  socket.write(
    `GET /v1/spaces/ana/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${admin}\r\n\r\n`.repeat(3),
  );
  await once(socket, "data");
  socket.destroy();
  await vi.waitFor(() => expect(log).toHaveLength(3), 15_000);
});

test("the store's feed has only what the token covers, whatever prefix is asked for, and resumes after Last-Event-ID", async () => {
  const { request, client, token } = await startService();
  for (const space of ["acme:ana", "other", "acme:bo"]) await client().space(space).remember({ text: space });
  const bot = await token("bot", "read", "acme");
  const seen = async (options) => await collect(client({ token: bot }).events(options));
  const events = await seen();
  expect(events.map(({ space }) => space)).toEqual(["acme:ana", "acme:bo"]);
  expect(await seen({ prefix: "other" })).toEqual([]);
  const owed = Buffer.from(JSON.stringify([{ space: "other", after: 0, until: 1 }])).toString("base64url");
  expect(await seen({ after: `${events[1].position}.${owed}` })).toEqual([]);

  const resumed = (id) => request("GET", "/v1/events?follow=false", { token: bot, headers: { "last-event-id": id } });
  expect((await (await resumed(events[0].position)).text()).match(/^id: .*/gm)).toEqual([`id: ${events[1].position}`]);
  expect((await resumed("99")).status).toBe(400);
});
