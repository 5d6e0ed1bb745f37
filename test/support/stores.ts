import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { countTokens, findByFirstRules, findInAnswer, findSecrets } from "@annalist/adapters";
import { startServer } from "@annalist/api";
import { type Embedder, Engine, type LanguageModel, type Ports, type Reranker, type Storage } from "@annalist/engine";
import { type ExportOptions, type MemoryOptions, openMemory, type Space } from "annalist";
import { connect as connectTo } from "annalist/client";
import { expect, onTestFinished } from "vitest";
import { MemoryStore } from "../../packages/annalist/src/memory-store.ts";
import { backends, type Connect, temporaryFolder } from "./backends.ts";

export { trigramEmbedder } from "./trigrams.ts";

export const DAY = 86_400_000;

/** A clock that moves only when told to. */
export function stillClock(start = "2026-01-01T00:00:00Z") {
  const clock = () => clock.now;
  clock.now = Date.parse(start);
  return clock;
}

interface Wiring {
  embedder?: Embedder;
  reranker?: Reranker;
  chat?: LanguageModel;
  clock?: () => number;
  timeZone?: string;
  waitMs?: number;
  secrets?: Ports["secrets"];
  warn?: Ports["warn"];
  retention?: Ports["retention"];
  /** Puts faults between the engine and the real adapters. */
  faults?: (storage: Storage) => Partial<Storage>;
}

const remote = new WeakSet<Connect>();

/** The behaviour suite runs once for each entry here: every backend, and the client in front of the first. */
export const ways = [
  ...backends,
  {
    name: "HTTP client",
    create() {
      const connect = backends[0].create();
      remote.add(connect);
      return connect;
    },
  },
];

async function clientOf(engine: Engine) {
  const { url, stop } = await startServer(engine, { port: 0 }, { version: "test", log() {} });
  const { token } = await engine.tokens.create({ role: "admin", prefixes: "all" });
  const client = connectTo({ url, token });
  onTestFinished(() => client.close().then(stop));
  return client;
}

/** The library, on a backend under test. */
export async function storeOn(
  connect: Connect,
  { embedder, reranker, chat, clock = Date.now, waitMs = 60_000, faults, ...more }: Wiring = {},
) {
  const storage = await connect(embedder);
  const secrets = { find: findSecrets, findInAnswer, findFormerly: findByFirstRules, redactAll: false };
  const ports = {
    ...storage,
    ...faults?.(storage),
    embedder,
    reranker,
    chat,
    secrets,
    countTokens,
    clock,
    timeZone: "UTC",
    waitMs,
    warn() {},
    progress() {},
    ...more,
  };
  const engine = new Engine(ports);
  onTestFinished(() => engine.close());
  const memory = remote.has(connect) ? await clientOf(engine) : new MemoryStore(engine);
  return { memory, ana: memory.space("ana"), storage, engine };
}

/** The library as a user opens it. */
export async function openEmbedded(options: MemoryOptions = {}) {
  const dir = options.dir ?? temporaryFolder();
  const memory = await openMemory({ embedder: "none", ...options, dir });
  onTestFinished(() => memory.close());
  return { memory, ana: memory.space("ana"), dir };
}

export async function collect<T>(items: AsyncIterable<T>) {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** A space's events as the log stores them, unchecked. */
export async function storedEvents(log: Storage["log"], space: string, after = 0) {
  const page = await log.read(space, after, 500);
  return page.length === 0 ? [] : [...page, ...(await storedEvents(log, space, after + page.length))];
}

export const archiveOf = (memory: MemoryStore, options?: ExportOptions) => text(memory.export(options));

export const listed = async (space: Space, options?: Parameters<Space["list"]>[0]) =>
  (await space.list(options)).memories.map(({ text }) => text);

export const recalled = async (space: Space, query: string, options?: Parameters<Space["recall"]>[1]) =>
  (await space.recall(query, options)).hits.map(({ memory }) => memory.text);

/** Matches an `AnnalistError` by its code and part of its message. */
export function failure(code: string, message: string | RegExp = "") {
  const says = (text: string) => (typeof message === "string" ? text.includes(message) : message.test(text));
  return { name: "AnnalistError", code, message: { asymmetricMatch: says, toString: () => String(message) } };
}

/** Matches an actor, which a server prefixes with the name of the caller's token. */
export const by = (actor: string) => expect.stringMatching(new RegExp(`^(token-\\w+/)?${actor}$`));

export function bytesIn(dir: string) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return Buffer.concat(files.map((file) => readFileSync(join(file.parentPath, file.name))));
}

/** What the ports know a space by. */
export const idOf = async ({ directory }: Storage, name: string) => (await directory.named(name)).id;
