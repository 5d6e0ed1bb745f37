import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { built, startNode } from "../support/processes.ts";

/** A method of a space, or with no space of the store. */
export type Call = [space: string | null, method: string, ...args: unknown[]];

/** The library in a process of its own, with a small heap. Calls that are sent together run back to back. */
export async function startChildStore(dir: string) {
  const child = startNode(["--max-old-space-size=256", join(import.meta.dirname, "child-store.js"), built("index")]);
  child.stdin.on("error", () => {});
  const [replies, stderr] = [createInterface(child.stdout)[Symbol.asyncIterator](), text(child.stderr)];

  async function call(...request: Call) {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { done, value } = await replies.next();
    if (done) throw Object.assign(new Error(`The process ended. ${await stderr}`), { code: "ended" });
    const { result, error } = JSON.parse(value);
    if (error) throw Object.assign(new Error(), error);
    return result;
  }

  await call(null, "open", dir);
  return { call, kill: () => child.kill("SIGKILL") };
}

/** For a `catch`: an error with one of these codes is expected, and gives nothing. */
export const allowing =
  (...codes: string[]) =>
  (error) => {
    if (!codes.includes(error.code)) throw error;
  };

/** Kills a process that share of the way through its third round. Gives the number of calls that had returned. */
export async function interrupt(dir: string, rounds: Call[][], moment: number) {
  const { call, kill } = await startChildStore(dir);
  let acknowledged = 0;
  const acknowledge = (request: Call) => call(...request).then(() => acknowledged++, allowing("ended"));
  const ends = rounds.map((calls) => Promise.all(calls.map(acknowledge)));
  await ends[0];
  const start = performance.now();
  await ends[1];
  await sleep(moment * (performance.now() - start));
  expect(kill(), "the process was still alive").toBe(true);
  await Promise.all(ends);
  return acknowledged;
}
