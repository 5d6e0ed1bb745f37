// What this repository's services share with the library, beyond its public surface.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { LOG_FILE, openBus } from "@annalist/adapters";
import type { Bus } from "@annalist/engine";
import { chooseKafka } from "./kafka.ts";
import { storeDir } from "./options.ts";
import { chooseServers } from "./servers.ts";

export { LOG_FILE, untimedFetch } from "@annalist/adapters";
export type { Bus, Delivery, Engine, Message, Note } from "@annalist/engine";
export { followIntact, indexFromLog, inModelSpan, inSpan, machineZone, pauseAfter, runJobs } from "@annalist/engine";
export { findTranscripts, type Transcript, type Transcripts, writeWholeFile } from "@annalist/transfer";
export { Access } from "./access.ts";
export { MemoryStore } from "./memory-store.ts";
export { openEngine } from "./open-memory.ts";
export { storeDir } from "./options.ts";
export { progressBar } from "./progress-bar.ts";
export { chooseSchedule } from "./schedule.ts";
export { redactor } from "./secret-options.ts";
export { exportSpans } from "./spans.ts";
export { chooseUpstream, type Upstream } from "./upstream.ts";

/** Says so if a folder holds no store, where opening an empty one would turn a mistyped path into a success. */
export function missingStore(dir?: string): string | undefined {
  if (chooseServers().logUrl || existsSync(join(storeDir(dir), LOG_FILE))) return undefined;
  return `there is no store in ${storeDir(dir)}; name its folder with --dir or ANNALIST_DIR`;
}

/** Kafka, if the environment names its brokers. */
export async function busFromEnvironment(): Promise<Bus | undefined> {
  const settings = chooseKafka();
  return settings && openBus(settings);
}
