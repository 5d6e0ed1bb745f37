import type { ImportRequest } from "@annalist/core";
import type { TransferContext } from "@annalist/engine";
import type { Origin } from "./again/origin.ts";
import type { PendingImport } from "./pending-import.ts";
import type { Report } from "./report.ts";

/** An import whose source has been read. */
export interface Importing {
  store: TransferContext;
  request: ImportRequest & { actor?: string };
  pending: PendingImport;
  origin?: Origin;
  report: Report;
  authorize(space: string): void;
}
