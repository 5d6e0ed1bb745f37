import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";

/** In a process of its own, since it takes over the clock. */
async function simulate(seed, seeds) {
  const args = [
    "--import",
    "tsx",
    join(import.meta.dirname, "simulate.ts"),
    `--seed=${seed}`,
    `--seeds=${seeds}`,
    "--digests",
  ];
  return (await promisify(execFile)(process.execPath, args)).stdout.trim().split("\n");
}

test("the simulated cluster keeps the laws under faults, and a seed runs the same by itself as after others", async () => {
  const all = await simulate(1, 40);
  expect(all.at(-1)).toMatch(/^40 seeds passed, with [1-9]\d* requests, [1-9]\d* failures, [1-9]\d* crashes/);
  expect((await simulate(38, 3)).slice(0, 3)).toEqual(all.slice(37, 40));
});
