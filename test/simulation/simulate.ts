// npm run simulate: the cluster under faults, one seed at a time. docs/contributing/simulation.md says how it works.

import { parseArgs } from "node:util";
import { runSeeded } from "./determinism.ts";
import { scenario } from "./scenario.ts";

const { values: flags } = parseArgs({
  options: {
    seed: { type: "string", default: "1" },
    seeds: { type: "string", default: "10000" },
    trace: { type: "boolean" },
    digests: { type: "boolean" },
  },
});
const [first, count] = [Number(flags.seed), flags.trace ? 1 : Number(flags.seeds)];
const totals = {};
let seed = first;

function fail(error) {
  console.error(error);
  console.error(`Seed ${seed} failed. To see it again: npm run simulate -- --seed ${seed} --trace`);
  process.exit(1);
}
process.on("unhandledRejection", fail);

for (; seed < first + count; seed++) {
  const { digest, counts } = await runSeeded(seed, () => scenario(flags.trace ? console.log : undefined)).catch(fail);
  for (const [name, value] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + value;
  if (flags.digests) console.log(seed, digest);
  else if (seed % 500 === 0) console.error(`Seed ${seed}`);
}
const summary = Object.entries(totals).map(([name, value]) => `${value} ${name}`);
console.log(`${count} seeds passed, with ${summary.join(", ")}.`);
