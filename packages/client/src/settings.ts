import { parse } from "@annalist/core";
import { z } from "zod";
import { Connection } from "./connection.ts";

export interface ConnectOptions {
  /** The server's address, such as `http://127.0.0.1:7410`. */
  url: string;
  /** A token of that server. */
  token: string;
  /** How long each attempt waits on a silent server. The default is 30,000. */
  timeoutMs?: number;
  /**
   * How often to try again when the server is unreachable, busy or stopping. A retry never writes twice. The default is
   * 4.
   */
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

export function openConnection(options: ConnectOptions): Connection {
  return new Connection(parse(settings, options));
}
