import { rmSync } from "node:fs";
import { join } from "node:path";
import { apart, fill, judge, note, open, report, scratch, timed } from "./rig.ts";

const SPACES = 10_000;
const MB = 1e6;

const peak = (): number => (process.resourceUsage().maxRSS * 1024) / MB;

export async function replayIn(dir: string): Promise<{ seconds: number; mb: number }> {
  rmSync(join(dir, "read-models"), { recursive: true });
  const memory = await open({ dir, embedder: "none" });
  // Any read waits for the memories model, and a list for nothing else.
  const ms = await timed(() => memory.space("bench").list({ limit: 1 }));
  await memory.close();
  return { seconds: ms / 1000, mb: peak() };
}

export async function replay(): Promise<void> {
  const dir = scratch();
  async function grown(count: number, first: number): ReturnType<typeof replayIn> {
    const memory = await open({ dir, embedder: "none" });
    await fill(memory.space("bench"), count, first);
    await memory.close();
    note(`replaying ${first + count}`);
    return apart(import.meta.url, "replayIn", dir);
  }
  const [tenth, whole] = [await grown(100_000, 0), await grown(900_000, 100_000)];
  report("Replay", { "100,000 events": tenth.seconds, "1,000,000": whole.seconds }, "seconds");
  judge("ten times the events against the time", whole.seconds / tenth.seconds, { most: 12 });
  judge("peak MB resident", whole.mb, { most: 512 });
}

/** The megabytes that stay reachable after a recall in every space, beyond those after the first; and the process's peak. */
export async function serveAll(dir: string, cacheMb: number): Promise<{ held: number; resident: number }> {
  const memory = await open({ dir, cacheMb });
  function reachable(): number {
    // Buffers are freed a collection later than their owners.
    for (let pass = 0; pass < 3; pass++) globalThis.gc?.();
    const { heapUsed, external } = process.memoryUsage();
    return (heapUsed + external) / MB;
  }
  await memory.space("1").recall("anything");
  const before = reachable();
  for (let space = 0; space < SPACES; space++) await memory.space(String(space)).recall("anything");
  const held = reachable() - before;
  await memory.close();
  return { held, resident: peak() };
}

export async function spaces(): Promise<void> {
  const dir = scratch();
  const memory = await open({ dir });
  for (let space = 0; space < SPACES; space++) {
    if (space % 2000 === 0) note(`filling space ${space} of ${SPACES}`);
    await fill(memory.space(String(space)), space % 500 === 499 ? 5000 : 20, space * 20);
  }
  await memory.catchUp();
  await memory.close();
  for (const cacheMb of [16, 64, 256]) {
    const found = await apart<Awaited<ReturnType<typeof serveAll>>>(import.meta.url, "serveAll", dir, cacheMb);
    report(`Serving ${SPACES} spaces with cacheMb ${cacheMb}`, found, "MB");
    judge("MB held", found.held, { most: (cacheMb * 2 ** 20) / MB });
  }
}
