import { tryJson } from "@annalist/core";
import type { z } from "zod";

/** Data as opaque text, for a caller to hand back. */
export function writeCursor(data: unknown): string {
  return Buffer.from(JSON.stringify(data)).toString("base64url");
}

/** Gives `undefined` unless the text is a cursor whose data fits the schema. */
export function readCursor<T>(schema: z.ZodType<T>, text: string): T | undefined {
  return schema.safeParse(tryJson(Buffer.from(text, "base64url").toString())).data;
}
