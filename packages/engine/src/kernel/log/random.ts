import { randomBytes, randomInt } from "node:crypto";
import { millis } from "@annalist/core";

const POOL_BYTES = 4096;
let pool: Buffer = Buffer.alloc(0);

/** Secure random bytes, each handed out once. They are drawn in bulk, since a call costs as much as sealing a memory does. */
export function random(count: number): Buffer {
  if (pool.length < count) pool = randomBytes(POOL_BYTES);
  const bytes = pool.subarray(0, count);
  pool = pool.subarray(count);
  return bytes;
}

/** Short enough to cite in a prompt. The time comes first so that indexes grow at one end. */
export function newId(now: string): string {
  const suffix = randomInt(2 ** 48 - 1).toString(36);
  return millis(now).toString(36) + suffix.padStart(10, "0");
}
