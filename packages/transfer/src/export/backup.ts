import { hash } from "node:crypto";
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { AnnalistError, addToGroup, type Backup, type Envelope, isEncrypted, messageOf } from "@annalist/core";
import { Damage, ignoreInGit, type TransferContext } from "@annalist/engine";
import { writeArchive } from "../archive/write.ts";
import { chunksOf } from "../bytes.ts";
import { wrap } from "../envelope.ts";
import { LEDGER, readLedger, type SavedHead } from "../ledger.ts";
import { removeAbandoned } from "../temporary-files.ts";
import { writeWholeFile } from "../whole-file.ts";
import { inBytes } from "./export.ts";
import { checkSameEncryption } from "./same-encryption.ts";

/** The archives, the ledger, and a file that is being written. */
const OWN = [`${"[0-9]".repeat(8)}.jsonl*`, LEDGER, ".*-*-*-*-*.partial"];

/** Writes an archive of all that the folder lacks, if it lacks anything. Damaged spaces fail it once the rest is saved. */
export async function backUp(store: TransferContext, dir: string, envelope: Envelope): Promise<Backup> {
  const present = await mkdir(dir, { recursive: true, mode: 0o700 })
    .then(() => readdir(dir))
    .catch((cause) =>
      Promise.reject(new AnnalistError("unavailable", `cannot back up into ${dir}: ${messageOf(cause)}`, { cause })),
    );
  await removeAbandoned(dir);
  const { files, heads } = await readLedger(dir);
  const there = new Set(present);
  const missing = files.find((name) => !there.has(name));
  if (missing) {
    throw new AnnalistError("conflict", `${dir} has lost ${missing}; put it back, or back up into a new folder`);
  }
  await checkSameEncryption(dir, present, envelope);
  ignoreInGit(dir, OWN, store.warn);

  const baseOf = (space: string): SavedHead | undefined => heads[hash("sha256", space)];
  const damage = new Damage();
  const outdated: string[] = [];
  const changed = await damage.each(await store.spaces(), async (space) => {
    const head = await store.head(space);
    const base = baseOf(space);
    if (base && (base.revision > head.revision || (await store.positionAt(space, base.revision)).hash !== base.hash)) {
      // If the log has lost events, this reports the space as damaged, and the others are still saved.
      await store.snapshot(space, undefined);
      throw new AnnalistError("conflict", `${dir} holds another history of ${space}; back up into a new folder`);
    }
    if (base) {
      const { found, gone } = await store.lostKeys(space, base.revision);
      // An earlier release did not note it, so any of them may be lacking.
      if (found.length + gone.length > 0) base.lacks ??= [...found, ...gone];
      if (found.some((id) => base.lacks?.includes(id))) outdated.push(space);
    }
    return base?.revision === head.revision ? [] : [space];
  });
  // The damaged ones are tried again, so that the archive names them.
  const spaces = [...changed.flat(), ...(damage.report.damaged ?? []).map(({ space }) => space)];
  const unlessOutdated = (backup: Backup): Backup => {
    if (outdated.length === 0) return backup;
    const found = `${dir} is up to date, but lacks memories of ${outdated.join(", ")} whose keys have turned up`;
    throw new AnnalistError("conflict", `${found}; back up into a new folder`);
  };
  if (spaces.length === 0) return unlessOutdated({ events: 0 });

  // A crash may have left a file that the ledger lacks. The next one overlaps it, which does no harm.
  const number =
    present.reduce((most, name) => Math.max(most, Number(name.match(/^\d{8}(?=\.jsonl)/)?.[0] ?? 0)), 0) + 1;
  const name = `${String(number).padStart(8, "0")}.jsonl${envelope.gzip ? ".gz" : ""}${isEncrypted(envelope) ? ".age" : ""}`;
  let events = 0;
  const empty = new Map<string, string[]>();
  const archive = writeArchive(store, {
    spaces,
    damage,
    boundsOf: (space) => ({ since: baseOf(space)?.revision }),
    onWritten(space, position, page) {
      heads[hash("sha256", space)] = { ...baseOf(space), ...position };
      events += page.length;
      for (const { id, payload } of page) if (payload === null) addToGroup(empty, space, id);
    },
  });
  await writeWholeFile(join(dir, name), wrap(inBytes(archive), envelope), false);
  for (const space of changed.flat()) await noteLacking(store, space, baseOf(space), new Set(empty.get(space)));
  const ledger = Buffer.from(JSON.stringify({ files: [...files, name], heads }));
  await writeWholeFile(join(dir, LEDGER), chunksOf(ledger), true);
  damage.throwIfAny(`the other spaces were saved in ${join(dir, name)}`);
  return unlessOutdated({ file: join(dir, name), events });
}

/** Notes which of the ids that were just saved without content are lost, and so may come back. */
async function noteLacking(
  store: TransferContext,
  space: string,
  head: SavedHead | undefined,
  empty: Set<string>,
): Promise<void> {
  if (!head) return;
  const { found, gone } = await store.lostKeys(space, head.revision);
  const lost = [...found, ...gone];
  if (lost.length > 0) head.lacks = [...new Set([...(head.lacks ?? []), ...lost.filter((id) => empty.has(id))])];
}
