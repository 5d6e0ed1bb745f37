import type { z } from "zod";
import { limits } from "./limits.ts";

export const errorCodes = [
  "invalid",
  "not_found",
  "conflict",
  "too_large",
  "refused",
  "unauthorized",
  "forbidden",
  "unavailable",
  "corrupt",
] as const;

export type ErrorCode = (typeof errorCodes)[number];

/** The one error Annalist raises. Branch on `code`; `message` is for people and may change. */
export class AnnalistError extends Error {
  override readonly name = "AnnalistError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function checkCommandSize(bytes: number): void {
  if (bytes <= limits.commandBytes) return;
  const limit = `the limit of ${limits.commandBytes} bytes as JSON`;
  throw new AnnalistError("too_large", `the command exceeds ${limit}; split it`);
}

/** Whether trying again later may succeed. */
export function isUnavailable(error: unknown): error is AnnalistError {
  return error instanceof AnnalistError && error.code === "unavailable";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Quotes a caller's text for a message: escaped, on one line and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

/** Validates input at a boundary. The error names the first field at fault. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown, subject = ""): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt name also makes the right one look absent, and the misspelling is the more useful of the two.
  const issue =
    issues.find(({ code }) => code === "unrecognized_keys") ??
    issues.find((it) => !isUnsafeInteger(it)) ??
    (issues[0] as z.core.$ZodIssue);
  const field = [subject, ...issue.path.map(String)].filter(Boolean).join(".");
  const message = issue.code === "unrecognized_keys" ? `unknown name ${quote(String(issue.keys[0]))}` : issue.message;
  // A fraction above 1 is wrong, and not too much of something.
  const oversized = issue.code === "too_big" && !isUnsafeInteger(issue) && issue.maximum !== 1;
  throw new AnnalistError(oversized ? "too_large" : "invalid", field ? `${field}: ${message}` : message);
}

/** This bound is JavaScript's. A field that has a limit of its own reports that one as well. */
function isUnsafeInteger(issue: z.core.$ZodIssue): boolean {
  return issue.code === "too_big" && issue.origin === "int";
}

/** What to raise when the source of an import cannot be read. */
export function unreadable(cause: unknown): AnnalistError {
  if (cause instanceof AnnalistError) return cause;
  const code = (cause as { code?: unknown })?.code === "ENOENT" ? "not_found" : "invalid";
  return new AnnalistError(code, `cannot read the source: ${messageOf(cause).slice(0, 300)}`, { cause });
}
