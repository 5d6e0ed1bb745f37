// Law 11: what one tenant's work costs another, and what grows with the size of the store.

import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "annalist/client";
import { percentile, question, sentence, sentences } from "../sample.ts";
import { holds } from "./holds.ts";
import { serving } from "./model.ts";
import { fill, judge, note, open, report, scratch, timed } from "./rig.ts";

const IDLE_MS = 20_000;
const IMPORTED = 5_000;
const DOCUMENT_BYTES = 300_000;

export async function tenants(): Promise<void> {
  await quietTenant();
  await holds();
}

/** A quiet tenant's latency on a real server with the default model, idle and then beside busy tenants. */
async function quietTenant(): Promise<void> {
  const [dir, count] = [scratch(), 1000];
  const memory = await open({ dir, embedder: "local" });
  await fill(memory.space("quiet"), count);
  await memory.space("quiet").remember({ key: "city", text: "Lives in Oslo" });
  await memory.catchUp();
  await memory.close();

  async function measure(access: { url: string; token: string }): Promise<void> {
    const client = connect(access);
    const quiet = client.space("quiet");

    async function p99Beside(work: Promise<unknown>): Promise<Record<"get" | "recall", number>> {
      const [gets, recalls]: [number[], number[]] = [[], []];
      let working = true;
      const done = work.finally(() => {
        working = false;
      });
      for (let round = 0; working; round++) {
        gets.push(await timed(() => quiet.get({ key: "city" })));
        recalls.push(await timed(() => quiet.recall(question(round, count))));
        await sleep(10);
      }
      await done;
      return { get: percentile(gets, 0.99), recall: percentile(recalls, 0.99) };
    }

    async function busyTenants(): Promise<void> {
      const text = sentences(DOCUMENT_BYTES / 50)
        .join(".\n\n")
        .slice(0, DOCUMENT_BYTES);
      const adding = client.space("documents").addDocument({ name: "long.md", text });
      for (let first = 0; first < IMPORTED; first += 500) {
        const messages = Array.from({ length: 500 }, (_, index) => ({ text: sentence(first + index) }));
        await client.space("imports").observe({ session: `s${first}`, messages });
      }
      await adding;
      await client.catchUp();
    }

    await p99Beside(sleep(IDLE_MS / 4));
    const idle = await p99Beside(sleep(IDLE_MS));
    note("a quiet tenant beside busy ones");
    const busy = await p99Beside(busyTenants());
    for (const read of ["get", "recall"] as const) {
      report(`A quiet tenant's p99 ${read}`, { idle: idle[read], busy: busy[read] }, "ms");
      judge("busy against idle", busy[read] / idle[read], { most: 5 });
    }
  }
  await serving(dir, measure, { ANNALIST_JOBS_EVERY: "2" });
}
