// npm run bench:transfer [-- archive | ChatGPT]: time and peak memory of export and import.
// docs/contributing/measuring.md has the method.

import { execFileSync } from "node:child_process";
import { createWriteStream, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { openMemory } from "annalist";

const EVENTS = 1_000_000;
const CHATGPT_BYTES = 600_000_000;

let seed = 1;
function prose(words: number): string {
  const word = (): string => {
    seed = (seed * 48_271) % 2_147_483_647;
    return Math.floor(30_000 ** (seed / 2_147_483_647) + 400).toString(36);
  };
  return Array.from({ length: words }, word).join(" ");
}

/** Conversations of 20 messages, of 40 and 400 words in turn, each with the bookkeeping that a real one has. */
function* chatgptExport(bytes: number): Generator<string> {
  for (let [written, id] = [0, 0]; written < bytes; id++) {
    const nodes = Array.from({ length: 20 }, (_, n) => {
      const content = { content_type: "text", parts: [prose(n % 2 ? 400 : 40)] };
      const author = { role: n % 2 ? "assistant" : "user", name: null, metadata: {} };
      const metadata = {
        request_id: crypto.randomUUID(),
        finish_details: { type: "stop" },
        citations: [],
        model_slug: "model",
      };
      const message = {
        id: crypto.randomUUID(),
        author,
        create_time: 1.7e9 + id * 100 + n,
        content,
        status: "finished_successfully",
        weight: 1,
        metadata,
        recipient: "all",
      };
      return [`n${n}`, { id: `n${n}`, message, parent: n > 0 ? `n${n - 1}` : null, children: [`n${n + 1}`] }];
    });
    const text =
      (id > 0 ? "," : "[") +
      JSON.stringify({ id: `c${id}`, title: prose(3), mapping: Object.fromEntries(nodes), current_node: "n19" });
    written += text.length;
    yield text;
  }
  yield "]";
}

/** Each is measured in a process of its own, from opening the store until it is indexed and closed. */
const TASKS: Record<string, (dir: string, share: number) => Promise<number>> = {
  async "fill an archive's store"(dir, share) {
    const memory = await openMemory({ dir: join(dir, "source"), embedder: "none" });
    for (let done = 0; done < EVENTS * share; done += 500) {
      await memory.space("bench").rememberMany(
        Array.from({ length: 500 }, (_, n) => ({
          text: `${done + n} ${prose(12)}`,
          key: n % 10 ? undefined : `k${n}`,
        })),
      );
    }
    await memory.close();
    return EVENTS * share;
  },
  async "export an archive"(dir) {
    const memory = await openMemory({ dir: join(dir, "source"), embedder: "none" });
    await pipeline(memory.export(), createWriteStream(join(dir, "archive.jsonl")));
    const { spaces } = await memory.spaces();
    await memory.close();
    return spaces[0]?.revision ?? 0;
  },
  "import an archive": (dir) => importing(dir, "archive.jsonl", "bench"),
  async "make up MB from ChatGPT"(dir, share) {
    await pipeline(chatgptExport(CHATGPT_BYTES * share), createWriteStream(join(dir, "conversations.json")));
    return Math.round(statSync(join(dir, "conversations.json")).size / 1e6);
  },
  "import from ChatGPT": (dir) => importing(dir, "conversations.json", "chatgpt"),
};

async function importing(dir: string, file: string, space: string): Promise<number> {
  const memory = await openMemory({ dir: join(dir, space), embedder: "none" });
  const { imported } = await memory.import(join(dir, file), { space });
  await memory.catchUp();
  await memory.close();
  return imported;
}

const [only = "", dir, share] = process.argv.slice(2);
if (dir) {
  const started = performance.now();
  const items = await TASKS[only]?.(dir, Number(share));
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  const times = [(performance.now() - started) / 1e3, (userCPUTime + systemCPUTime) / 1e6];
  console.log(JSON.stringify({ items, times, peakMb: maxRSS / 1_024 }));
} else {
  const tenths = new Map<string, number[]>();
  for (const share of [0.1, 1]) {
    const dir = mkdtempSync(join(tmpdir(), "annalist-bench-"));
    process.on("exit", () => rmSync(dir, { recursive: true }));
    for (const task of Object.keys(TASKS).filter((name) => name.includes(only))) {
      const args = [...process.execArgv, import.meta.filename, task, dir, String(share)];
      const { items, times, peakMb } = JSON.parse(
        execFileSync(process.execPath, args, { stdio: ["ignore", "pipe", 2] }).toString(),
      );
      const [wall, cpu] = (times as number[]).map((seconds, index) => {
        const tenth = tenths.get(task)?.[index];
        return `${seconds.toFixed(1)} s${tenth ? ` (${(seconds / tenth).toFixed(1)} times a tenth)` : ""}`;
      });
      tenths.set(task, times);
      console.log(`${task.padEnd(26)}${items} in ${wall}, processor ${cpu}, peak ${peakMb.toFixed(0)} MB`);
    }
  }
}
