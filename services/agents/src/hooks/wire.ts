import { lstatSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { agentsStoreDir } from "../store-dir.ts";

// How a hook reaches the resident process. It sends one call and ends its side. The reply is what to print, as a JSON string.

/** An edit's event holds the whole file. */
export const MOST_MB = 64;
/** The variables that change what a store does. */
const SETTING = /^(ANNALIST_|HF_|NODE_EXTRA_CA_CERTS$|(HTTPS?|NO)_PROXY$|XDG_CACHE_HOME$|HOME$|TZ$)/i;

export interface Call {
  agent: string;
  /** When the hook gives up, in milliseconds since the epoch. */
  deadline: number;
  /** The folder that the agent was started in, if it says so. */
  startedIn?: string;
  /** The event, as the agent wrote it. */
  input: Buffer;
}

export function encode({ input, ...header }: Call): Buffer {
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), input]);
}

export function decode(bytes: Buffer): Call {
  const end = bytes.indexOf("\n");
  return { ...JSON.parse(bytes.toString("utf8", 0, end)), input: bytes.subarray(end + 1) };
}

/** Unlike `for await`, it leaves a socket open for the reply. */
export function readAll(stream: Readable): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    stream.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (length <= MOST_MB * 2 ** 20) chunks.push(chunk);
      else stream.destroy(new Error(`the event is larger than the limit of ${MOST_MB} MB`));
    });
    stream.on("end", () => resolve(Buffer.concat(chunks))).on("error", reject);
  });
}

/** A folder that only this user can enter, for sockets and for what sessions have been told. */
export function runFolder(): string {
  const uid = process.getuid?.();
  const folder = resolve(process.env.XDG_RUNTIME_DIR || tmpdir(), `annalist-${uid ?? "hooks"}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (uid === undefined || (stats.isDirectory() && stats.uid === uid && (stats.mode & 0o077) === 0)) return folder;
  throw new Error(`${folder} must be a folder of your own that nobody else can enter`);
}

/** A socket's path may have only about 100 bytes, so it is named from its folder. */
export function enterRunFolder(): void {
  const { env } = process;
  for (const name of Object.keys(env)) if (/^ANNALIST_(\w+_)?DIR$/.test(name)) env[name] &&= resolve(env[name]);
  process.chdir(runFolder());
}

export function settings(): [name: string, value?: string][] {
  return Object.entries(process.env)
    .filter(([name]) => SETTING.test(name))
    .sort();
}

/** Each installation has a resident process for each set of settings, so no hook is answered under another's. */
export function socketName(): string {
  const identity = [process.execPath, import.meta.url, agentsStoreDir(), settings()];
  return `./${fnv1a(JSON.stringify(identity))}.sock`;
}

/** To load Node's hashes would add a tenth to a hook's time. */
function fnv1a(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16);
}
