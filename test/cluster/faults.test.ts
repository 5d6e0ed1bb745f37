import { exec } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { emptyCluster, withCluster } from "../support/cluster.ts";
import { neighbour, SOON, startWorker } from "../support/kafka.ts";
import { ROOT } from "../support/processes.ts";
import { startService } from "../support/service.ts";
import { collect, openEmbedded } from "../support/stores.ts";

const SPACES = ["a", "b", "c", "d", "e", "f"];
/** Kills a server and starts it again, given its name in docker-compose.yml. */
const RESTART = process.env.ANNALIST_TEST_RESTART ?? "npm run --silent servers restart";
const restart = (name) => promisify(exec)(`${RESTART} ${name}`, { cwd: ROOT });

async function untilAcknowledged(write) {
  for (let attempt = 0; ; attempt++) {
    try {
      return await write(attempt);
    } catch (error) {
      if (error.name === "AnnalistError" && error.code !== "unavailable") throw error;
      await sleep(200);
    }
  }
}

withCluster("the cluster under faults", () => {
  test("killed processes and restarted servers lose no acknowledged write, double none, and converge", async () => {
    const cluster = emptyCluster();
    const { env } = cluster;
    const first = await startService({ env });
    const apis = [first, await startService({ env, admin: first.admin })];
    const workers = await Promise.all([startWorker(env), startWorker(env)]);
    const clients = apis.map((api) => api.client({ retries: 0 }));
    const { emit, watch } = await neighbour(cluster);
    const outcomes = await watch("outcomes");

    // Each write is a turn, which nothing merges, and a keyed fact that supersedes whatever another sender wrote.
    const sent = { http: [], kafka: [] };
    let loading = true;
    onTestFinished(() => {
      loading = false;
    });
    async function load(way, name, send) {
      for (let n = 0; loading; n++, await sleep(50)) {
        const [space, text] = [SPACES[n % SPACES.length], `${name} ${n}`];
        const memories = [
          { kind: "episodic", session: name, text },
          { key: `k${n % 4}`, text: `fact ${text}` },
        ];
        const result = await untilAcknowledged((attempt) => send(space, memories, text, n + attempt));
        sent[way].push({ space, text, result });
      }
    }
    const overHttp = (space, memories, idempotencyKey, turn) =>
      clients[turn % 2].space(space).rememberMany(memories, { idempotencyKey });
    async function overKafka(space, memories, idempotencyKey) {
      // Sending is far quicker than applying, and a small machine would never clear the backlog.
      while (loading && sent.kafka.length > outcomes.length + 40) await sleep(50);
      return emit(space, "rememberMany", { memories, idempotencyKey });
    }
    const loads = Promise.all([
      load("http", "http1", overHttp),
      load("http", "http2", overHttp),
      load("kafka", "kafka", overKafka),
    ]);
    async function progress() {
      const before = [sent.http.length, outcomes.length];
      await expect
        .poll(() => Math.min(sent.http.length - before[0], outcomes.length - before[1]), SOON)
        .toBeGreaterThan(15);
    }

    await progress();
    workers[0].child.kill("SIGKILL");
    await progress();
    apis[0].child.kill("SIGKILL");
    await progress();
    await Promise.all([startWorker(env), apis[0].restart()]);
    workers[1].child.kill("SIGKILL");
    await startWorker(env);
    for (const server of ["mongodb", "kafka"]) {
      await progress();
      await restart(server);
    }
    await progress();
    loading = false;
    await loads;

    // Until the lag is gone nothing reads, so it is the workers that converge.
    const { memory } = await openEmbedded(cluster.options);
    const answered = () => new Set(outcomes.filter(({ result }) => result).map(({ idempotencyKey }) => idempotencyKey));
    await expect.poll(() => answered().size, SOON).toBe(sent.kafka.length);
    await expect
      .poll(async () => (await memory.status()).spaces.filter((it) => it.memories.lag + it.search.lag > 0), SOON)
      .toEqual([]);
    expect(outcomes.filter(({ error }) => error)).toEqual([]);

    const published = await watch("events");
    const replayed = (await openEmbedded()).memory;
    await replayed.import(memory.export());
    for (const name of SPACES) {
      const events = await collect(memory.space(name).events());
      const turns = events
        .filter(({ session }) => session)
        .map(({ id, payload }) => ({ id, text: payload.content.text }));
      const own = (way) => sent[way].filter(({ space }) => space === name);
      expect(turns.filter(({ text }) => text.startsWith("kafka")).map(({ text }) => text)).toEqual(
        own("kafka").map(({ text }) => text),
      );
      const acknowledged = own("http").map(({ text, result }) => ({ id: result.results[0].id, text }));
      expect(turns).toEqual(expect.arrayContaining(acknowledged));
      expect(events).toHaveLength(2 * (own("kafka").length + own("http").length));

      const firstSeen = () => [...new Set(published.filter(({ key }) => key === name).map(({ hash }) => hash))];
      await expect.poll(firstSeen, SOON).toEqual(events.map(({ hash }) => hash));

      const reads = (space, asOf) =>
        Promise.all([
          space.list({ asOf, limit: 10_000 }),
          space.history({ key: "k1" }, { asOf }),
          space.profile({ asOf }),
          space.recall("fact kafka 7", { asOf, limit: 100 }),
        ]);
      for (const asOf of [events.length, events.length >> 1]) {
        expect(await reads(memory.space(name), asOf)).toEqual(await reads(replayed.space(name), asOf));
      }
    }
    expect((await memory.verify()).ok).toBe(true);
    console.log(
      `${sent.http.length} HTTP and ${sent.kafka.length} Kafka writes; ${outcomes.length - answered().size} outcomes were repeated`,
    );
  }, 600_000);
});
