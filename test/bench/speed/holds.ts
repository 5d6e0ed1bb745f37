// Work that once grew with the store. Each case runs at two sizes, and the longest hold of the event loop is compared.

import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { countTokens, findSecrets, openStorage } from "@annalist/adapters";
import { Engine } from "@annalist/engine";
import { MemoryStore } from "../../../packages/annalist/src/memory-store.ts";
import { passOfJobs } from "../../support/jobs.ts";
import { median, sentence, sentences } from "../sample.ts";
import { cheap, judge, note, report, scratch, timed } from "./rig.ts";

interface Store {
  engine: Engine;
  memory: MemoryStore;
}
type Action = (store: Store, size: number) => Promise<unknown>;

interface Scenario {
  of: string;
  /** The smaller size. */
  size: number;
  fill: Action;
  /** These do work in proportion to the size, so only their holds are judged. */
  once?: Record<string, Action>;
  /** These must not take longer in a larger store, so their time is judged too. */
  repeated?: Record<string, Action>;
}

const ROUNDS = 9;

/** A pass of the jobs is not public, so this part wires the engine itself, from source. */
async function openAt(dir: string): Promise<Store> {
  const storage = await openStorage({ dir, namespace: "bench", model: cheap, cacheBytes: 2 ** 29 });
  const secrets = { find: findSecrets, redactAll: false };
  const ports = {
    ...storage,
    embedder: cheap,
    secrets,
    countTokens,
    clock: Date.now,
    warn: console.warn,
    progress() {},
  };
  const engine = new Engine({ ...ports, waitMs: Infinity });
  return { engine, memory: new MemoryStore(engine) };
}

async function pass({ engine }: Store): Promise<void> {
  await passOfJobs(engine, ["compress", "retain"]);
}

async function inThousands(size: number, write: (texts: string[]) => Promise<unknown>): Promise<void> {
  for (let first = 0; first < size; first += 1000) await write(sentences(Math.min(1000, size - first), first));
}

function say({ memory }: Store, space: string, texts: string[]): Promise<unknown> {
  return memory.space(space).observe({ messages: texts.map((text) => ({ text })) });
}

const passes: Scenario["repeated"] = {
  "a job pass with nothing new": pass,
  "a job pass after one turn": (store) => say(store, "0", ["One more"]).then(() => pass(store)),
};

const SCENARIOS: Scenario[] = [
  {
    of: "spaces",
    size: 1000,
    async fill(store, size) {
      for (let space = 0; space < size; space++) await say(store, String(space), [sentence(space)]);
    },
    once: { "the first job pass": pass, "the first scrape": ({ engine }) => engine.lag() },
    repeated: {
      ...passes,
      "a scrape of the metrics": ({ engine }) => engine.lag(),
      "a page of status": ({ memory }) => memory.status({ limit: 100 }),
    },
  },
  {
    of: "turns",
    size: 2000,
    fill: (store, size) => inThousands(size, (texts) => say(store, "0", texts)),
    once: {
      "the first job pass": pass,
      retain: ({ memory }) => memory.retain({ rules: [{ action: "forget", olderThanDays: 9 }] }),
    },
    repeated: {
      ...passes,
      "a list by tag": ({ memory }) => memory.space("0").list({ tags: ["rare"] }),
      "a list by kind": ({ memory }) => memory.space("0").list({ kind: "procedural" }),
    },
  },
  {
    of: "facts",
    size: 2000,
    fill: ({ memory }, size) =>
      inThousands(size, (texts) => memory.space("0").rememberMany(texts.map((it) => ({ text: it.padEnd(240, ".") })))),
    once: {
      "the first recall": ({ memory }) => memory.space("0").recall(sentence(1)),
      context: ({ memory }) => memory.space("0").context(sentence(2)),
      "a context of ten tokens for each fact": ({ memory }, size) =>
        memory.space("0").context(sentence(3), { maxTokens: 10 * size }),
    },
    repeated: { profile: ({ memory }) => memory.space("0").profile({ maxChars: 1900 }) },
  },
  {
    of: "checkpoints of 50 KB",
    size: 100,
    async fill({ memory }, size) {
      for (let step = 0; step < size; step++) await memory.space("0").saveCheckpoint("flow", `${step}`.padEnd(50_000));
    },
    once: { "their whole history": ({ memory }) => memory.space("0").history({ key: "flow" }) },
    repeated: { "a page of history": ({ memory }) => memory.space("0").history({ key: "flow" }, { limit: 20 }) },
  },
  {
    of: "sections",
    size: 2000,
    fill: async () => {},
    once: {
      addDocument({ memory }, size) {
        const text = Array.from({ length: size }, (_, index) => `# Part ${index}\nShort.\n`).join("");
        return memory.space("0").addDocument({ name: "long.md", text });
      },
    },
  },
];

async function holdOf(work: () => Promise<unknown>): Promise<number> {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  // The monitor sees a hold only between two of its ticks.
  await sleep(3);
  await work();
  await sleep(3);
  delays.disable();
  return delays.max / 1e6;
}

/** Each measure in milliseconds, after a restart. */
async function figuresAt(size: number, { of, fill, once = {}, repeated = {} }: Scenario): Promise<Map<string, number>> {
  note(`filling ${size} ${of}`);
  const dir = scratch();
  const first = await openAt(dir);
  await fill(first, size);
  await first.memory.catchUp();
  await first.engine.close();

  const store = await openAt(dir);
  const figures = new Map<string, number>();
  for (const [name, action] of Object.entries(once)) {
    figures.set(`Longest hold in ${name}`, await holdOf(() => action(store, size)));
  }
  for (const [name, action] of Object.entries(repeated)) {
    await store.memory.catchUp();
    const [holds, times]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      holds.push(await holdOf(async () => times.push(await timed(() => action(store, size)))));
    }
    figures.set(`Longest hold in ${name}`, median(holds)).set(`Time of ${name}`, median(times));
  }
  await store.engine.close();
  return figures;
}

export async function holds(): Promise<void> {
  for (const scenario of SCENARIOS) {
    const { of, size } = scenario;
    // Code that has not run yet is slow, which would flatter the larger size.
    await figuresAt(size / 10, scenario);
    const [small, large] = [await figuresAt(size, scenario), await figuresAt(10 * size, scenario)];
    for (const [measure, ms] of small) {
      const larger = large.get(measure) as number;
      report(measure, { [`${size} ${of}`]: ms, [`${10 * size} ${of}`]: larger }, "ms");
      judge("at ten times the size", larger / ms, { most: 1.5 });
    }
  }
}
