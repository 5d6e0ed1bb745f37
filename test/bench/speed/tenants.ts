// Law 11: what one tenant's work costs another, and what grows with the size of the store.

import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "annalist/client";
import { percentile, question, sentence, sentences } from "../sample.ts";
import { holds } from "./holds.ts";
import { serving } from "./model.ts";
import { apart, fill, judge, note, open, report, scratch, timed } from "./rig.ts";

const IDLE_MS = 20_000;
const IMPORTED = 5_000;
const DOCUMENT_BYTES = 300_000;
const BULK_WRITERS = 16;
const BATCH = 1_000;

export async function tenants(): Promise<void> {
  await quietTenant();
  await quietWriter();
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

/** A quiet tenant's writes on the same server, idle and then beside tenants that write the largest batches without pause. */
export async function quietWriter(): Promise<void> {
  await serving(scratch(), async (access) => {
    const quiet = connect(access).space("quiet");
    let written = 0;

    async function p99For(ms: number): Promise<number> {
      const times: number[] = [];
      for (const end = performance.now() + ms; performance.now() < end; await sleep(10)) {
        times.push(await timed(() => quiet.remember({ text: sentence(written++) })));
      }
      return percentile(times, 0.99);
    }

    await p99For(IDLE_MS / 4);
    const idle = await p99For(IDLE_MS);
    note("a quiet tenant beside bulk writers");
    // In a process of their own, so that their requests do not hold up the one that is timed.
    const [busy, bulk] = await Promise.all([
      p99For(IDLE_MS),
      apart<number>(import.meta.url, "writeInBulk", access, IDLE_MS),
    ]);
    report("A quiet tenant's p99 write", { idle, [`beside ${BULK_WRITERS} bulk writers`]: busy }, "ms");
    report("Those writers together", { Annalist: bulk }, "memories a second");
    judge("busy against idle", busy / idle, { most: 10 });
  });
}

/** Gives the memories written a second. */
export async function writeInBulk(access: { url: string; token: string }, ms: number): Promise<number> {
  const end = performance.now() + ms;
  let written = 0;
  async function write(space: string): Promise<void> {
    for (let first = 0; performance.now() < end; first += BATCH) {
      const drafts = sentences(BATCH, first).map((text) => ({ text }));
      await connect(access).space(space).rememberMany(drafts);
      written += BATCH;
    }
  }
  const taken = await timed(() => Promise.all(Array.from({ length: BULK_WRITERS }, (_, it) => write(`bulk:${it}`))));
  return (1000 * written) / taken;
}
