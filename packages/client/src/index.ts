// The public surface of annalist/client. It loads no native module and nothing of Node's.

import { parse } from "@annalist/core";
import { z } from "zod";
import { Connection } from "./connection.ts";
import { RemoteStore } from "./remote-store.ts";

export type { CommandName, CommandOutcome } from "@annalist/core";
export { AnnalistError, limits } from "@annalist/core";
export type * from "@annalist/core/public";
export { type Emit, emitter, type Producer } from "./emitter.ts";
export type { RemoteStore };

export interface ConnectOptions {
  /** The server's address, such as `http://127.0.0.1:7410`. */
  url: string;
  token: string;
  /** How long each attempt waits on a silent server. The default is 30 seconds. */
  timeoutMs?: number;
  /** How often to try again when the server is unreachable, busy or stopping. The default is 4. */
  retries?: number;
}

const settings = z.strictObject({
  url: z.url({ protocol: /^https?$/ }),
  token: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, "must be a token from `annalist token create`"),
  timeoutMs: z.number().positive().default(30_000),
  retries: z.int().min(0).default(4),
});

/**
 * The library's interface, over HTTP. Each write carries an idempotency key, so a retry never writes twice.
 *
 * @example
 * const ana = connect({ url: "http://127.0.0.1:7410", token }).space("acme:user:ana");
 * await ana.remember({ key: "city", text: "Lives in Paris" });
 */
export function connect(options: ConnectOptions): RemoteStore {
  return new RemoteStore(new Connection(parse(settings, options)));
}
