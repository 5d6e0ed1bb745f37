import { STATUS_CODES } from "node:http";
import { AnnalistError, HTTP_STATUS, type Problem } from "@annalist/core";
import type { Context } from "hono";
import type { Env } from "./env.ts";

/** Describes an error to the caller, and notes it for the log. An unforeseen one may quote anything, so only its place is kept. */
export function problemOf(c: Context<Env>, error: unknown, status?: number): Problem {
  const known = error instanceof AnnalistError;
  const stack = known ? undefined : placeOf(error);
  const { code, message } = known
    ? error
    : ({ code: "unavailable", message: "an internal error; see the server's log" } as const);
  c.set("failure", { code, stack });
  const answered = status ?? (known ? HTTP_STATUS[code] : 500);
  return { title: STATUS_CODES[answered] ?? "Error", status: answered, detail: message, code };
}

export function refuse(c: Context<Env>, error: unknown, status?: number, headers: object = {}): Response {
  const problem = problemOf(c, error, status);
  const challenge = problem.status === 401 ? { "www-authenticate": "Bearer" } : undefined;
  return new Response(JSON.stringify(problem), {
    status: problem.status,
    headers: { "content-type": "application/problem+json", ...challenge, ...headers },
  });
}

function placeOf(error: unknown): string[] {
  if (!(error instanceof Error)) return [];
  const frames = (error.stack ?? "").split("\n").slice(error.message.split("\n").length);
  return [error.name, ...frames.map((frame) => frame.trim())];
}
