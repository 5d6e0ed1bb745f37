import { z } from "zod";
import { type ErrorCode, errorCodes } from "../model/errors.ts";

// What the HTTP service and its clients agree on, besides the operations themselves.

/** A name as routes and the command line's flags spell it: `asOf` is `as-of`. */
export function kebab(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

/** The path of an operation, on a space or on the whole store. `segment` is the space, already encoded. */
export function pathOf(operation: string, segment?: string): string {
  const name = kebab(operation);
  return segment === undefined ? `/v1/${name}` : `/v1/spaces/${segment}/${name}`;
}

/** The options of export and import that travel in headers, percent-encoded, since URLs end up in logs. */
export const SECRET_HEADERS = { passphrase: "annalist-passphrase", identities: "annalist-identities" } as const;

/** An error as RFC 9457 has it, with the library's code. */
export const problem = z.object({ title: z.string(), status: z.int(), detail: z.string(), code: z.enum(errorCodes) });
export type Problem = z.output<typeof problem>;

export const HTTP_STATUS = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  refused: 422,
  corrupt: 500,
  unavailable: 503,
} as const satisfies Record<ErrorCode, number>;

/** An idle feed sends a comment this often, so that proxies keep it open and clients can tell it from a dead one. */
export const HEARTBEAT_MS = 15_000;
