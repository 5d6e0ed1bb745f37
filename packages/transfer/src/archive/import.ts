import { randomUUID } from "node:crypto";
import { type FileHandle, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Stream } from "node:stream";
import {
  AnnalistError,
  type Imported,
  type ImportOptions,
  limits,
  type MemoryEvent,
  SHARED_APPEND_BYTES,
} from "@annalist/core";
import { appendEvents, type Engine, type EventLog, eventAt, type KeyStore, type Link } from "@annalist/engine";
import { readLines, type Source } from "../lines.ts";
import { MAX_LINE, readArchive } from "./read.ts";

/** Adds the events that the store lacks. Nothing is written until the whole archive has verified and is known to fit. */
export async function importArchive(
  { reader }: Engine,
  source: Source,
  { space: only }: ImportOptions,
  authorize?: (space: string) => void,
): Promise<Imported> {
  const admit = (space: string): void => {
    authorize?.(space);
    if (only === undefined || space === only) return;
    throw new AnnalistError(
      "invalid",
      `space: the archive holds ${space}, and its hashes tie it to that name; leave the space out`,
    );
  };
  // A stream that fails before it is read would end the process. It keeps its error, and throws it when it is read.
  if (source instanceof Stream) source.on("error", () => {});
  const spool = await openSpool();
  try {
    const result: Imported = { spaces: 0, imported: 0, skipped: 0 };
    for await (const run of inAppends(newEvents(reader.log, source, admit, result))) {
      await spool.appendFile(`[${run.join(",")}]\n`).catch(cannotSpool);
    }

    let done = 0;
    for await (const { text } of readLines(spool.createReadStream({ start: 0, autoClose: false }), MAX_LINE)) {
      const events: [MemoryEvent, ...MemoryEvent[]] = JSON.parse(text);
      const [{ space, revision, previous }] = events;
      await checkFit(reader.log, space, { revision: revision - 1, hash: previous });
      if (!(await appendEvents(reader, space, revision - 1, await withoutDerived(reader.keys, space, events)))) {
        throw new AnnalistError(
          "conflict",
          `${space} was written to during the import; import again to see whether the archive still fits`,
        );
      }
      // Projecting also carries out the erasures that the archive brings.
      await reader.projectors.memories(space);
      reader.projectors.wake(space);
      done += events.length;
      reader.progress({ task: "Importing", done, total: result.imported });
    }
    return result;
  } finally {
    await spool.close();
  }
}

/** A stream can be read only once, so new events wait in a file. It is unlinked at once: a crash leaves no text behind. */
async function openSpool(): Promise<FileHandle> {
  const path = join(tmpdir(), `annalist-import-${randomUUID()}`);
  const spool = await open(path, "wx+", 0o600).catch(cannotSpool);
  await rm(path);
  return spool;
}

function cannotSpool(cause: Error): never {
  throw new AnnalistError("unavailable", `an import needs room in the temporary folder (TMPDIR): ${cause.message}`, {
    cause,
  });
}

/** An older archive may hold what was derived from a memory that this store knows to be erased. That goes too. */
async function withoutDerived(keys: KeyStore, space: string, events: MemoryEvent[]): Promise<MemoryEvent[]> {
  const sourcesOf = (event: MemoryEvent): string[] => ("derivedFrom" in event && event.derivedFrom) || [];
  const known = await keys.get(space, [...new Set(events.flatMap(sourcesOf))]);
  return events.map((event) => {
    if (!sourcesOf(event).some((id) => known.get(id) === "erased")) return event;
    known.set(event.id, "erased");
    return { ...event, payload: null };
  });
}

/** The archive's events that the log lacks. It counts into `result` as it goes. */
async function* newEvents(
  log: EventLog,
  source: Source,
  admit: (space: string) => void,
  result: Imported,
): AsyncGenerator<MemoryEvent> {
  let stored = 0;
  for await (const { section, event } of readArchive(source)) {
    const { space, revision } = event;
    if (revision === section.base.revision + 1) {
      admit(space);
      result.spaces++;
      stored = (await log.head(space)).revision;
      if (stored < section.base.revision) {
        const gap = `the archive starts at event ${revision} and the store ends at ${stored}`;
        throw new AnnalistError("conflict", `${space}: ${gap}; import the events between first`);
      }
      await checkFit(log, space, section.base);
    }
    // One hash stands for the whole chain before it, so only the last shared event is compared.
    if (revision === Math.min(stored, section.head.revision)) await checkFit(log, space, event);
    result[revision > stored ? "imported" : "skipped"]++;
    if (revision > stored) yield event;
  }
}

/** Events as JSON, in runs of one space's whole commits that each fit one append. */
async function* inAppends(events: AsyncIterable<MemoryEvent>): AsyncGenerator<string[]> {
  const run: string[] = [];
  let [space, whole, bytes, commitBytes] = ["", 0, 0, 0];
  for await (const event of events) {
    const json = JSON.stringify(event);
    const size = Buffer.byteLength(json);
    if (whole > 0 && (event.space !== space || bytes + size > SHARED_APPEND_BYTES)) {
      yield run.splice(0, whole);
      [whole, bytes] = [0, commitBytes];
    }
    run.push(json);
    [space, bytes, commitBytes] = [event.space, bytes + size, commitBytes + size];
    if (commitBytes > limits.commitBytes) {
      throw new AnnalistError(
        "too_large",
        `${space}: the commit of event ${event.revision} passes the limit of ${limits.commitBytes} bytes`,
      );
    }
    if (event.commit === event.revision) [whole, commitBytes] = [run.length, 0];
  }
  if (run.length > 0) yield run;
}

async function checkFit(log: EventLog, space: string, { revision, hash }: Link): Promise<void> {
  if (revision === 0 || (await eventAt(log, space, revision)).clear.hash === hash) return;
  throw new AnnalistError(
    "conflict",
    `${space}: the archive and the store have different histories by event ${revision}; import it into another store`,
  );
}
