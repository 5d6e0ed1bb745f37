import { random } from "../log/random.ts";
import type { Bookmarks } from "../ports/index.ts";

/** A lease that has not been renewed for this long is free, since its holder has probably died. */
export const LEASE_MS = 5_000;

/**
 * Runs work unless another process is running the same. It saves effort and is not needed for safety: a holder that
 * stalls, or a clock that is wrong, only makes two processes do work that either could have done.
 */
export async function withLease<T>(
  bookmarks: Bookmarks,
  space: string,
  task: string,
  work: () => Promise<T>,
): Promise<T | "taken"> {
  const name = `lease ${task}`;
  let held = (await bookmarks.get(space, name)) as string | undefined;
  async function write(value = `${Date.now()} ${random(6).toString("hex")}`): Promise<boolean> {
    const written = await bookmarks.replace(space, name, held, value);
    if (written) held = value;
    return written;
  }
  if (Math.abs(Date.now() - Number.parseInt(held ?? "", 10)) < LEASE_MS || !(await write())) return "taken";

  let writing: Promise<unknown> = Promise.resolve();
  const inTurn = (value?: string): Promise<unknown> => (writing = writing.then(() => write(value)).catch(() => {}));
  const renewing = setInterval(inTurn, LEASE_MS / 5).unref();
  try {
    return await work();
  } finally {
    clearInterval(renewing);
    await inTurn("");
  }
}
