import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { AnnalistError, limits, unreadable } from "@annalist/core";

/** No document within the limit takes more bytes. */
const MAX_BYTES = 3 * limits.documentLength + 3;

/** Reads a UTF-8 file, or standard input for `-`. */
export async function readText(path: string): Promise<string> {
  const stream = createReadStream(path, { fd: path === "-" ? 0 : undefined, end: MAX_BYTES });
  const bytes = await buffer(stream).catch((error) => Promise.reject(unreadable(error)));
  if (bytes.length > MAX_BYTES) {
    throw new AnnalistError("too_large", `${path} is longer than the limit of ${limits.documentLength} characters`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new AnnalistError("invalid", `${path} is not UTF-8 text; convert it to UTF-8`);
  }
}
