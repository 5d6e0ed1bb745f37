// npm run bench [-- PART...]: Annalist beside its peers. docs/contributing/measuring.md has the method.

import { execFileSync } from "node:child_process";
import { chat } from "./speed/chat.ts";
import { cold } from "./speed/cold.ts";
import { hook } from "./speed/hook.ts";
import { replay, spaces } from "./speed/memory.ts";
import { model } from "./speed/model.ts";
import { large, neighbours, peers } from "./speed/recall.ts";
import { requests } from "./speed/requests.ts";
import { tenants } from "./speed/tenants.ts";
import { growth, writes } from "./speed/writes.ts";

const PARTS = new Map(
  Object.entries({
    peers,
    large,
    neighbours,
    writes,
    growth,
    chat,
    replay,
    spaces,
    cold,
    model,
    hook,
    tenants,
    requests,
  }),
);

const asked = process.argv.slice(2);
if (!asked.every((name) => PARTS.has(name))) {
  console.error(`Usage: npm run bench -- [${[...PARTS.keys()].join(" | ")}]...`);
  process.exitCode = 2;
} else if (asked.length === 1) {
  await PARTS.get(asked[0] as string)?.();
} else {
  // Each part has a new process. One that has grown is slow to start another, which would flatter the ratios of commands.
  for (const name of asked.length > 0 ? asked : PARTS.keys()) {
    execFileSync(process.execPath, [...process.execArgv, import.meta.filename, name], { stdio: "inherit" });
  }
}
