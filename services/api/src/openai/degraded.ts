import { AnnalistError } from "@annalist/core";
import type { Context } from "hono";
import type { Env } from "../env.ts";
import { problemOf } from "../problems.ts";
import type { Log } from "../telemetry.ts";

/** How long a chat waits for memory. A read has time to give up on its models first, and a write goes on afterwards. */
const WAIT_MS = { context: 20_000, store: 5_000 };

/** Tells the caller what its answer went without, unless the headers have left. */
export function reportLack({ env: { outgoing } }: Context<Env>, part: string): void {
  if (!outgoing.headersSent) outgoing.appendHeader("annalist-degraded", part);
}

/** Gives nothing if memory fails or hangs, so that the user still gets an answer. */
export async function orWithout<T>(
  c: Context<Env>,
  log: Log,
  part: keyof typeof WAIT_MS,
  work: Promise<T>,
): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const overdue = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new AnnalistError("unavailable", "memory is too slow")), WAIT_MS[part]);
  });
  try {
    return await Promise.race([work, overdue]);
  } catch (error) {
    problemOf(c, error);
    log({ level: "warn", message: "the proxy went on without memory", part, ...c.var.failure });
    reportLack(c, part);
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}
