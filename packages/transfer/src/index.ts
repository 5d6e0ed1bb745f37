import { Stream } from "node:stream";
import type { Backup, Envelope, ExportRequest, Grant, Imported, ImportRequest, Verifications } from "@annalist/core";
import type { TransferContext } from "@annalist/engine";
import type { VerifyArchiveOptions } from "./archive/verify.ts";
import type { Bytes, Source } from "./bytes.ts";
import type { Transcript, Transcripts } from "./transcripts/find.ts";

// The formats' libraries are many, so each way in loads its own when it is first used.

export { writeWholeFile } from "./whole-file.ts";
export type { Source, Transcript, Transcripts, VerifyArchiveOptions };

export async function* exportStore(store: TransferContext, request: ExportRequest, caller?: Grant): Bytes {
  yield* (await import("./export/export.ts")).exportStore(store, request, caller);
}

export async function backUp(store: TransferContext, dir: string, envelope: Envelope): Promise<Backup> {
  return (await import("./export/backup.ts")).backUp(store, dir, envelope);
}

export async function importSource(
  store: TransferContext,
  source: Source,
  request: ImportRequest & { actor?: string },
  authorize = (_space: string): void => {},
): Promise<Imported> {
  deferErrors(source);
  return (await import("./import/import.ts")).importSource(store, source, request, authorize);
}

export async function findTranscripts(path: string, request: ImportRequest): Promise<Transcripts> {
  return (await import("./transcripts/find.ts")).findTranscripts(path, request);
}

/**
 * Checks an archive without opening a store: every hash, every digest and the manifest. It may be compressed or
 * encrypted. A damaged or cut-off one is refused with `corrupt`, naming the line.
 */
export async function verifyArchive(source: Source, options: VerifyArchiveOptions = {}): Promise<Verifications> {
  deferErrors(source);
  return (await import("./archive/verify.ts")).verifyArchive(source, options);
}

/** A stream that fails before it is read would end the process. It keeps its error, and throws it when it is read. */
function deferErrors(source: Source): void {
  if (source instanceof Stream) source.on("error", () => {});
}
