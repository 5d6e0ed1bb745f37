import { stat } from "node:fs/promises";
import { basename } from "node:path";
import {
  AnnalistError,
  attestationInput,
  attestedHeads,
  callback,
  type Keys,
  keysInput,
  parse,
  type Verifications,
} from "@annalist/core";
import type { Progress } from "@annalist/engine";
import type { z } from "zod";
import { type Bytes, chunksOf, metered, type Source } from "../bytes.ts";
import { unwrap } from "../envelope.ts";
import { readArchive } from "./read.ts";

export interface VerifyArchiveOptions extends Keys, z.input<typeof attestationInput> {
  /** Told how many bytes have been read, if the source is a file's path. */
  onProgress?: (progress: Progress) => void;
}

const input = keysInput.extend({
  ...attestationInput.shape,
  onProgress: callback<(progress: Progress) => void>().optional(),
});

export async function verifyArchive(source: Source, options: VerifyArchiveOptions): Promise<Verifications> {
  const { onProgress, attestation, publicKey, ...keys } = parse(input, options);
  const attested = await attestedHeads({ attestation, publicKey });
  let bytes: Bytes = chunksOf(source);
  if (typeof source === "string") {
    // A pipe has no size, and reading says what is wrong with a path.
    const found = await stat(source).catch(() => undefined);
    if (found?.isDirectory()) {
      const help = "to check a backup, import it into an empty store, with dryRun (--dry-run) to store none of it";
      throw new AnnalistError("invalid", `${source} is a folder, and not one archive; ${help}`);
    }
    const [task, total] = [`Verifying ${basename(source)}`, found?.size];
    if (onProgress && total) bytes = metered(bytes, (done) => onProgress({ task, done, total }));
  }
  const events = readArchive((await unwrap(bytes, keys)).all, { attested, onDamaged });
  for (;;) {
    const { done, value } = await events.next();
    if (done) return { ok: true, spaces: value };
  }
}

function onDamaged(space: string, message: string): never {
  throw new Error(`the archive is partial, since ${space} was damaged when it was written (${message})`);
}
