// How many requests an operation sends to the cluster's servers, once the read models have caught up.

import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { type MemoryOptions, openMemory, type Space } from "annalist";
import { question, sentences } from "../sample.ts";
import { countingRequests, type Requests } from "./request-counter.ts";
import { cheap, judge, report } from "./rig.ts";

const SERVERS = new URL("../../../.servers/state/env", import.meta.url);

export function requestsAmong(turns: number, servers: MemoryOptions): Promise<Record<string, Requests>> {
  const actions: Record<string, (space: Space) => Promise<unknown>> = {
    "A recall": (space) => space.recall(question(1, turns)),
    "A write": (space) => space.remember({ text: "Likes tea" }),
    "A write of a turn": (space) => space.observe({ messages: [{ text: "Hello" }] }),
    "A write with an idempotency key": (space) => space.remember({ text: "Likes milk" }, { idempotencyKey: "milk" }),
    "A write that supersedes by key": (space) => space.remember({ key: "city", text: "Lives in Rome" }),
    "The first recall after those": (space) => space.recall(question(2, turns)),
  };
  return countingRequests(async (during) => {
    const open = (): ReturnType<typeof openMemory> => openMemory({ ...servers, embedder: cheap, waitMs: Infinity });
    const [api, worker] = [await open(), await open()];
    const space = api.space("bench");
    for (let first = 0; first < turns; first += 100) {
      await space.observe({ session: `s${first}`, messages: sentences(100, first).map((text) => ({ text })) });
    }
    await space.remember({ key: "city", text: "Lives in Oslo" });
    await space.recall(question(0, turns));

    const found: Record<string, Requests> = {};
    for (const [name, action] of Object.entries(actions)) {
      await worker.catchUp();
      found[name] = await during(() => action(space));
    }
    await Promise.all([api.close(), worker.close()]);
    return found;
  });
}

export async function requests(): Promise<void> {
  if (!existsSync(SERVERS)) return console.log("Skipped the requests: they need npm run servers start");
  const {
    ANNALIST_LOG_URL: logUrl,
    ANNALIST_MONGO_URL: mongoUrl,
    ANNALIST_QDRANT_URL: qdrantUrl,
  } = parseEnv(readFileSync(SERVERS, "utf8")) as Record<string, string>;
  const namespace = `bench_${randomBytes(6).toString("hex")}`;
  for (const [name, counts] of Object.entries(await requestsAmong(5_000, { namespace, logUrl, mongoUrl, qdrantUrl }))) {
    report(name, counts, "requests");
    judge("in all", counts.EventStoreDB + counts.MongoDB + counts.Qdrant, { most: name.includes("recall") ? 8 : 5 });
  }
}
