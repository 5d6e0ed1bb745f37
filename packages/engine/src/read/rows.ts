import { inRuns, type Version } from "@annalist/core";
import { yieldIfDue } from "../async/time-slice.ts";
import { eventsAt } from "../log/read.ts";
import { Keyring } from "../log/seal.ts";
import type { Row, Storage } from "../ports/index.ts";

const KEYS_AT_ONCE = 500;

type Source = Pick<Storage, "log" | "keys">;

/** Unseals rows of the memories model, leaving out any that have been erased meanwhile. */
export async function openRows(source: Source, space: string, rows: Row[]): Promise<Version[]> {
  const versions: Version[] = [];
  for await (const version of eachVersion(source, space, rows)) versions.push(version);
  return versions;
}

/** The same, one at a time. A row is small but its content may not be, so a reader that can stop early uses this. */
export async function* eachVersion(source: Source, space: string, rows: Row[]): AsyncGenerator<Version> {
  for (const some of inRuns(rows, KEYS_AT_ONCE)) {
    const ids = some.map(({ standing }) => standing.id);
    const keyring = await Keyring.fetch(source.keys, space, ids);
    for (const row of some) {
      await yieldIfDue();
      const { sealed, written } = row.content;
      const payload = written
        ? (await eventsAt(source, space, [written]))[0]?.payload
        : keyring.payload(row.standing.id, sealed);
      if (payload?.content) yield { ...row, content: payload.content };
    }
  }
}
