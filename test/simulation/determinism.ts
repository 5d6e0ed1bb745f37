import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import fakeTimers from "@sinonjs/fake-timers";
import { random } from "../../packages/engine/src/kernel/log/random.ts";

// Importing this takes over the process's time and randomness for good.

export const START = Date.UTC(2026, 0, 1);
/** Simulated time after which a run is taken to be stuck. */
const LONGEST_MS = 3_600_000;

const realImmediate = setImmediate;
const toFake = ["Date", "setTimeout", "clearTimeout", "setInterval", "clearInterval", "setImmediate", "clearImmediate"];
let clock: fakeTimers.InstalledClock;
let state = 0;

/** SplitMix32. */
Math.random = () => {
  state = (state + 0x9e3779b9) | 0;
  const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
  const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
  return ((again ^ (again >>> 15)) >>> 0) / 2 ** 32;
};
crypto.randomInt = (limit) => Math.floor(Math.random() * limit);
crypto.randomBytes = (size) => Buffer.alloc(size).map(() => crypto.randomInt(256));
// Libraries hold on to this object, so it is changed and not replaced.
performance.now = () => (clock?.now ?? START) - START + 1;

/** Runs a scenario one timer at a time, with all that happens decided by the seed. */
export async function runSeeded<T>(seed: number, scenario: () => Promise<T>): Promise<T> {
  // A clock that is only reset holds on to all that was waiting for it.
  clock?.uninstall();
  clock = fakeTimers.install({ now: START, toFake });
  syncBuiltinESMExports();
  // This uses up the random bytes that the engine drew ahead under the last seed.
  random(4_096);
  state = Math.imul(seed, 0x85ebca6b);
  let running = true;
  const result = scenario().finally(() => {
    running = false;
  });
  result.catch(() => {});
  for (;;) {
    await new Promise((resolve) => realImmediate(resolve));
    if (!running) return result;
    if (clock.now - START > LONGEST_MS || clock.countTimers() === 0) throw new Error("the cluster is stuck");
    clock.next();
  }
}
