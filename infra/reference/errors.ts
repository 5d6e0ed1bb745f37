import { type ErrorCode, HTTP_STATUS } from "@annalist/core";
import { EXIT_CODES } from "../../services/cli/src/exit-codes.ts";
import { code, table } from "./markdown.ts";

const CAUSES: Record<ErrorCode, string> = {
  invalid: "Wrong input, or an event from a later release. The message names the field, or says to upgrade",
  too_large: "Input or an answer past a [limit](limits.md)",
  not_found: "No such memory, trace, space, token or file",
  conflict:
    "A stale expected version or revision, an idempotency key used with other arguments, overlapping intervals, or an archive that does not fit the log",
  refused:
    "A secret in a memory, untrusted content in place of trusted, a read-only store, or a request that a model or Qdrant rejects",
  unauthorized: "A missing, unknown, expired or revoked token",
  forbidden: "A token that lacks the role, or does not cover the space",
  unavailable:
    "A store that is closed, busy, full or unreachable, or a wrong master key. Retry a write with the same idempotency key",
  corrupt: "A damaged log, content key or archive",
};

export function errorBlocks(): Record<string, string> {
  const rows = (Object.entries(CAUSES) as [ErrorCode, string][]).map(([name, cause]) => [
    code(name),
    HTTP_STATUS[name],
    EXIT_CODES[name] ?? 1,
    cause,
  ]);
  return { codes: table(["Code", "HTTP status", "Exit code", "Cause"], rows) };
}
