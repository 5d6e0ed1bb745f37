import { AnnalistError, type Imported, type ImportRequest } from "@annalist/core";
import type { Engine } from "@annalist/engine";
import { ArchiveImport } from "../archive/import.ts";
import type { Source } from "../bytes.ts";
import { HEAD_BYTES } from "../envelope.ts";
import { LEDGER, readLedger } from "../ledger.ts";
import { Arrivals } from "./arrivals.ts";
import { eachFile, type File } from "./files.ts";
import { Reading } from "./reading.ts";
import { headOf, isArchive, itemsIn, textOf } from "./recognise.ts";

const UNKNOWN =
  "its format is not recognised. It is no Annalist archive or snapshot, no known product's export, and no list of memories with a `text`. " +
  '(Mem0\'s "Memory Export" follows a schema of your own: save what getAll returns instead.)';
/** Messages name fields, and a file can have any number of those. */
const MOST_REASONS = 100;

/** Adds what a source has and the store lacks. Nothing is written until all of it has been read and is known to fit. */
export async function importSource(
  engine: Engine,
  source: Source,
  request: ImportRequest & { actor?: string },
  authorize: (space: string) => void,
): Promise<Imported> {
  const [archives, arrivals] = [
    new ArchiveImport(engine.reader, request.space, authorize),
    new Arrivals(engine.reader.secrets),
  ];
  const awaited = new Set(typeof source === "string" ? (await readLedger(source)).files : []);
  const [formats, warnings] = [new Set<string>(), new Set<string>()];
  const reasons = new Map<string, Imported["reasons"][number]>();
  const skip = (given: string, first: string, count = 1): void => {
    const why = reasons.has(given) || reasons.size < MOST_REASONS ? given : "other reasons";
    reasons.set(why, { why, count: count + (reasons.get(why)?.count ?? 0), first: reasons.get(why)?.first ?? first });
  };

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
    let format: string | undefined;
    const [reading, seen] = [
      new Reading(file.name, request, skip, (message) => warnings.add(message)),
      new Map<string, number>(),
    ];
    const items = itemsIn(file, reading, (name) => {
      format = name;
      formats.add(name);
    });
    if (!items) reading.skip("a file of no known format");
    try {
      for await (const item of items ?? []) await arrivals.add(item, format ?? "", reading, seen);
    } catch (error) {
      // Beside an export lie the files that its user once uploaded, which may be anything.
      if (
        format ||
        !file.accessory ||
        /conversations|documents\//.test(file.name) ||
        (error as AnnalistError).code !== "invalid"
      ) {
        throw error;
      }
      reading.skip("a file of no known format");
    }
  }

  try {
    const progress = (name: string, done: number, total: number): void =>
      engine.reader.progress({ task: `Reading ${name}`, done, total });
    await eachFile(source, { ...request, skip, progress }, read);
    for (const name of awaited) {
      throw new AnnalistError(
        "corrupt",
        `the backup has lost ${name}; to restore the rest without it, delete ${LEDGER}`,
      );
    }
    if (formats.size === 0 && (reasons.size > 0 || typeof source !== "string")) {
      throw new AnnalistError("invalid", UNKNOWN);
    }
    if (arrivals.refusal && !formats.has("archive")) {
      throw new AnnalistError("invalid", `nothing in it can be imported: ${arrivals.refusal}`);
    }
    const spaces = await arrivals.spaces(request);
    for (const space of spaces) authorize(space);
    await archives.check();

    if (!request.dryRun) await archives.commit();
    const { imported, present } = await arrivals.commit(engine, request);
    if (present + archives.present > 0) skip("it is there already", "", present + archives.present);
    return {
      formats: [...formats],
      spaces: new Set([...spaces, ...archives.spaces]).size,
      imported: imported + archives.added,
      skipped: [...reasons.values()].reduce((sum, { count }) => sum + count, 0),
      reasons: [...reasons.values()],
      warnings: [...warnings],
      redacted: [...arrivals.redacted],
      dryRun: request.dryRun,
    };
  } finally {
    await Promise.all([archives.close(), arrivals.close()]);
  }
}
