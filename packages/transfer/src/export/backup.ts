import { hash } from "node:crypto";
import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import { AnnalistError, type Backup, type Envelope, messageOf } from "@annalist/core";
import type { ChainPosition, TransferContext } from "@annalist/engine";
import { writeArchive } from "../archive/write.ts";
import { chunksOf } from "../bytes.ts";
import { wrap } from "../envelope.ts";
import { LEDGER, readLedger } from "../ledger.ts";
import { writeWholeFile } from "../whole-file.ts";
import { inBytes } from "./export.ts";

/** Writes an archive of all that the folder lacks, if it lacks anything. */
export async function backUp(store: TransferContext, dir: string, envelope: Envelope): Promise<Backup> {
  const present = await mkdir(dir, { recursive: true, mode: 0o700 })
    .then(() => readdir(dir))
    .catch((cause) =>
      Promise.reject(new AnnalistError("unavailable", `cannot back up into ${dir}: ${messageOf(cause)}`, { cause })),
    );
  const { files, heads } = await readLedger(dir);
  const there = new Set(present);
  const missing = files.find((name) => !there.has(name));
  if (missing) {
    throw new AnnalistError("conflict", `${dir} has lost ${missing}; put it back, or back up into a new folder`);
  }

  const bases = new Map<string, number>();
  const tips = new Map<string, ChainPosition>();
  for (const space of await store.spaces()) {
    const name = hash("sha256", space);
    const head = await store.head(space);
    const base = heads[name];
    if (base && (base.revision > head.revision || (await store.positionAt(space, base.revision)).hash !== base.hash)) {
      throw new AnnalistError("conflict", `${dir} holds another history of ${space}; back up into a new folder`);
    }
    if (base?.revision === head.revision) continue;
    bases.set(space, base?.revision ?? 0);
    tips.set(space, head);
    heads[name] = { revision: head.revision, hash: head.hash };
  }
  if (tips.size === 0) return { events: 0 };

  // A crash may have left a file that the ledger lacks. The next one overlaps it, which does no harm.
  const number =
    present.reduce((most, name) => Math.max(most, Number(name.match(/^\d{8}(?=\.jsonl)/)?.[0] ?? 0)), 0) + 1;
  const encrypted = envelope.passphrase !== undefined || envelope.recipients?.length;
  const name = `${String(number).padStart(8, "0")}.jsonl${envelope.gzip ? ".gz" : ""}${encrypted ? ".age" : ""}`;
  const archive = writeArchive(store, [...tips.keys()], (space) => ({
    asOf: tips.get(space)?.revision,
    since: bases.get(space),
  }));
  await writeWholeFile(join(dir, name), wrap(inBytes(archive), envelope), false);
  const ledger = Buffer.from(JSON.stringify({ files: [...files, name], heads }));
  await writeWholeFile(join(dir, LEDGER), chunksOf(ledger), true);
  const events = [...tips].reduce((sum, [space, { revision }]) => sum + revision - (bases.get(space) ?? 0), 0);
  return { file: join(dir, name), events };
}
