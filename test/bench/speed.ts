// npm run bench [-- PART...]: Annalist beside its peers. docs/contributing/measuring.md has the method.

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
if (asked.every((name) => PARTS.has(name))) {
  for (const name of asked.length > 0 ? asked : PARTS.keys()) await PARTS.get(name)?.();
} else {
  console.error(`Usage: npm run bench -- [${[...PARTS.keys()].join(" | ")}]...`);
  process.exitCode = 2;
}
