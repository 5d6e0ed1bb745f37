import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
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
