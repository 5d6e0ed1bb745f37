import { hash } from "node:crypto";
import { canonical } from "@annalist/core";

/** SHA-256 over RFC 8785 JSON, in hexadecimal. Every hash in the log is one of these. */
export function digestOf(data: unknown): string {
  return hash("sha256", canonical(data));
}

export function hashIdempotencyKey(space: string, key: string): string {
  return digestOf([space, key]);
}
