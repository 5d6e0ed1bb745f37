import { hash } from "node:crypto";
import type { Trace } from "@annalist/core";
import { random, seal, unseal } from "../../kernel/index.ts";

// Any of a read's spaces may be that of the person who typed the query. So the request is encrypted under a key of
// which every other space holds a share. Erasing the trace in any one of them then makes it unreadable in all.

export type TracedRequest = Pick<Trace, "query" | "options">;

const SHARE_BYTES = 16;

/** `others` is the number of spaces after the first. */
export function splitRequest(request: TracedRequest, others: number): { sealedRequest: string; shares: string[] } {
  const shares = Array.from({ length: others }, () => random(SHARE_BYTES).toString("base64url"));
  return { sealedRequest: Buffer.from(seal(keyOf(shares), JSON.stringify(request))).toString("base64url"), shares };
}

export function joinRequest(sealedRequest: string, shares: string[]): TracedRequest {
  return JSON.parse(unseal(keyOf(shares), Buffer.from(sealedRequest, "base64url")).toString());
}

function keyOf(shares: string[]): Buffer {
  return hash("sha256", shares.join(""), "buffer");
}
