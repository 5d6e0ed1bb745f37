import { hash } from "node:crypto";
import { AnnalistError, messageOf } from "@annalist/core";

/** How long a server may take over one request. */
export const TIMEOUT_MS = 10_000;

/** Gives the error to raise for whatever a server's driver throws. It names the server, and never its password. */
export function unavailableError(name: string, address: string): (cause: unknown) => AnnalistError {
  const hosts = address
    .replace(/^[\w+]+:\/\/|\?\w+=.*/gs, "")
    .replace(/.*@/s, "")
    .replace(/[/?].*/s, "");
  return (cause) => {
    if (cause instanceof AnnalistError) return cause;
    return new AnnalistError("unavailable", `${name} at ${hosts} is unavailable: ${messageOf(cause)}`, { cause });
  };
}

/** Shares one successful run of some set-up among all callers. After a failure, or `forget`, it runs again. */
export function lazyInit(setUp: () => Promise<unknown>): { ready(): Promise<unknown>; forget(): void } {
  let run: Promise<unknown> | undefined;
  const forget = (): void => {
    run = undefined;
  };
  const ready = (): Promise<unknown> => {
    run ??= setUp().catch((error) => {
      forget();
      throw error;
    });
    return run;
  };
  return { ready, forget };
}

/** An id in the form of a UUID that is always the same for the same parts. */
export function uuidOf(...parts: (string | number)[]): string {
  return hash("sha256", parts.join("\n")).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}
