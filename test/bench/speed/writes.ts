import type { MemoryStore } from "annalist";
import { median, sentences } from "../sample.ts";
import { fill, judge, note, open, peer, released, report, timed } from "./rig.ts";

const ROUNDS = 7;

/** Each round of writes ends only once it is indexed and embedded. */
async function oneByOne(memory: MemoryStore, texts: string[], key?: string): Promise<void> {
  for (const text of texts) await memory.space("bench").remember({ text, key });
  await memory.catchUp();
}

async function inBatches(memory: MemoryStore, texts: string[]): Promise<void> {
  for (let first = 0; first < texts.length; first += 100) {
    await memory.space("bench").rememberMany(texts.slice(first, first + 100).map((text) => ({ text })));
  }
  await memory.catchUp();
}

/** Memories a second: the median of some rounds, in which the contenders take turns on texts that are new to each. */
async function rates<Name extends string>(
  contenders: Record<Name, [count: number, write: (texts: string[]) => Promise<void>]>,
  first = 0,
): Promise<Record<Name, number>> {
  const entries = Object.entries<(typeof contenders)[Name]>(contenders);
  const found = entries.map((): number[] => []);
  for (let round = 0; round < ROUNDS; round++) {
    note(`round ${round + 1} of ${ROUNDS}`);
    // Every other round goes backwards, so that none always collects the same neighbour's garbage.
    const turns = [...entries.entries()];
    for (const [index, [, [count, write]]] of round % 2 ? turns.reverse() : turns) {
      const texts = sentences(count, first + round * count);
      found[index]?.push((1000 * count) / (await timed(() => write(texts))));
    }
  }
  return Object.fromEntries(entries.map(([name], index) => [name, median(found[index] ?? [])])) as Record<Name, number>;
}

export async function writes(): Promise<void> {
  const ways: Record<string, [count: number, write: typeof inBatches]> = {
    "one at a time": [1000, oneByOne],
    "each superseding the last": [500, (memory, texts) => oneByOne(memory, texts, "key")],
    "in batches of 100": [5000, inBatches],
  };
  const stores: MemoryStore[] = [];
  const contenders: Parameters<typeof rates>[0] = {};
  for (const [way, [count, write]] of Object.entries(ways)) {
    for (const [name, dist] of [[way], [`${way}, released`, released()]] as const) {
      const memory = await open({}, dist);
      stores.push(memory);
      contenders[name] = [count, (texts) => write(memory, texts)];
    }
  }
  const found = await rates<string>({ ...contenders, Mem0: [500, (await peer("mem0")).add] });
  const times = (name: string, other: string): number => Number(found[name]) / Number(found[other]);
  report("Writes", found, "memories a second");
  judge("one at a time, times Mem0", times("one at a time", "Mem0"), { least: 4 });
  judge("in batches, times Mem0", times("in batches of 100", "Mem0"), { least: 15 });
  for (const way in ways) judge(`${way}, times the release`, times(way, `${way}, released`), { least: 1 });
  await Promise.all(stores.map((memory) => memory.close()));
}

export async function growth(): Promise<void> {
  const [small, big] = [await open(), await open()];
  await fill(small.space("bench"), 1000);
  await fill(big.space("bench"), 100_000);
  await Promise.all([small.catchUp(), big.catchUp()]);
  const found = await rates(
    { "at 1,000": [100, (texts) => oneByOne(small, texts)], "at 100,000": [100, (texts) => oneByOne(big, texts)] },
    100_000,
  );
  report("Writes one at a time", found, "memories a second");
  judge("time at 100,000 against 1,000", found["at 1,000"] / found["at 100,000"], { most: 1.25 });
  await Promise.all([small.close(), big.close()]);
}
