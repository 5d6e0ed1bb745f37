import { AnnalistError, type Imported, type ImportRequest } from "@annalist/core";
import type { TransferContext } from "@annalist/engine";
import { ArchiveImport } from "../archive/import.ts";
import type { Source } from "../bytes.ts";
import { HEAD_BYTES } from "../envelope.ts";
import { LEDGER, readLedger } from "../ledger.ts";
import { Origin } from "./again/origin.ts";
import { prepare } from "./commit.ts";
import { eachFile, type File } from "./files.ts";
import { ImportContext } from "./import-context.ts";
import { PendingImport } from "./pending-import.ts";
import { headOf, isArchive, itemsIn, textOf } from "./recognise.ts";
import { Report } from "./report.ts";

const UNKNOWN =
  "Expected an Annalist archive or snapshot, a known product's export, or a list of memories that each have a `text`. " +
  '(Mem0\'s "Memory Export" follows a schema of your own: save what getAll returns instead. A chat must be exported as JSON, not as HTML.)';

/** Adds what a source has and the store lacks. Nothing is written until all of it has been read and is known to fit. */
export async function importSource(
  store: TransferContext,
  source: Source,
  request: ImportRequest & { actor?: string },
  authorize: (space: string) => void,
): Promise<Imported> {
  const archives = new ArchiveImport(store, request.space, authorize);
  const origin = await Origin.of(source, request.name);
  const pending = new PendingImport(store.secrets);
  const awaited = new Set(typeof source === "string" ? (await readLedger(source)).files : []);
  const report = new Report();
  const { formats, warnings, reasons } = report;

  async function read(file: File): Promise<void> {
    const head = headOf(file, request.encoding);
    if (!file.bundled && head.trim() === "" && file.head.length < HEAD_BYTES) {
      throw new AnnalistError("invalid", "line 1: the file is empty");
    }
    if (isArchive(head)) {
      formats.add("archive");
      awaited.delete(file.name);
      return archives.add(textOf(file));
    }
    const context = new ImportContext(file.name, request, report);
    Object.assign(context, { path: origin?.pathOf(file), zone: store.zone() });
    const items = itemsIn(file, context);
    if (!items) context.skip("a file of no known format");
    try {
      for await (const item of items ?? []) await pending.add(item, context);
    } catch (error) {
      // Beside an export lie the files that its user once uploaded, which may be anything.
      const uploaded = !context.format && file.accessory && !/conversations|documents\//.test(file.name);
      if (!uploaded || (error as AnnalistError).code !== "invalid") throw error;
      context.skip("a file of no known format");
    }
    if (context.accounted === 0 && file.bundled) context.skip("a file with nothing in it to import");
    origin?.add(context, items !== undefined);
  }

  try {
    await eachFile(source, { ...request, report, progress: store.progress }, read);
    for (const name of awaited) {
      const help = `to restore the rest without it, delete ${LEDGER}`;
      throw new AnnalistError("corrupt", `the backup has lost ${name}; ${help}`);
    }
    if (formats.size === 0 && (reasons.size > 0 || typeof source !== "string")) {
      const found = ["its format is not recognised", report.unknown].filter(Boolean).join(": ");
      throw new AnnalistError("invalid", `${found}. ${UNKNOWN}`);
    }
    if (pending.isEmpty && !formats.has("archive")) {
      const [commonest] = [...reasons.values()].sort((a, b) => b.count - a.count);
      const why = pending.refusal ?? (commonest && `all of it was left out, mostly as ${commonest.why}`);
      if (why) throw new AnnalistError("invalid", `nothing in it can be imported: ${why}`);
    }
    const { spaces, commit } = await prepare({ store, request, pending, origin, report, authorize });
    await archives.check();

    if (!request.dryRun) await archives.commit();
    const { imported, erased, present, absent, ...counts } = await commit();
    if (present + archives.present > 0) report.skip("it is there already", "", present + archives.present);
    if (erased > 0) report.skip("it was erased", "", erased);
    const damaged = [...archives.damaged].map(([space, message]) => ({ space, message }));
    return {
      formats: [...formats],
      spaces: new Set([...spaces, ...archives.spaces]).size,
      imported: imported + counts.replaced + archives.added,
      ...Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0)),
      skipped: [...reasons.values()].reduce((sum, { count }) => sum + count, 0),
      reasons: [...reasons.values()],
      warnings: [...warnings],
      redacted: [...pending.redacted],
      dryRun: request.dryRun,
      ...(damaged.length > 0 && { damaged }),
    };
  } finally {
    await Promise.all([archives.close(), pending.close()]);
  }
}
