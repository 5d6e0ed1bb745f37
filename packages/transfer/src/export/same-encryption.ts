import { join } from "node:path";
import { AnnalistError, type Envelope, isEncrypted } from "@annalist/core";
import { chunksOf, peek } from "../bytes.ts";
import { damaged, HEAD_BYTES, isPassphraseOf } from "../envelope.ts";

const ARCHIVE = /^\d{8}\.jsonl(\.gz)?(\.age)?$/;

/** Refuses to add to a backup folder what is not encrypted as its archives are, since a restore must open them all. */
export async function checkSameEncryption(dir: string, names: string[], envelope: Envelope): Promise<void> {
  const refusal = (found: string, help: string): AnnalistError =>
    new AnnalistError("invalid", `${dir} holds ${found}; ${help}back up into a new folder`);
  const archives = names.filter((name) => ARCHIVE.test(name)).sort();
  const encrypted = isEncrypted(envelope);
  if (archives.some((name) => name.endsWith(".age") !== encrypted)) {
    throw encrypted
      ? refusal("backups in plain text, which encrypted ones would not hide", "")
      : refusal("encrypted backups, and takes no plain text", "set ANNALIST_PASSPHRASE, give a recipient, or ");
  }
  if (!encrypted) return;

  const { passphrase } = envelope;
  // Trying a passphrase is slow. An earlier release let it change, so both ends of the folder are tried.
  for (const name of new Set([...archives.slice(0, 1), ...archives.slice(-1)])) {
    const { head, drop } = await peek(chunksOf(join(dir, name)), HEAD_BYTES);
    await drop();
    const stanza = head.toString("latin1").match(/^age-encryption\.org\/v1\n-> (\S+)/)?.[1];
    if (!stanza) throw new AnnalistError("corrupt", `${join(dir, name)} is damaged; back up into a new folder`);
    if (stanza !== "scrypt") {
      if (passphrase !== undefined) throw refusal("backups that are encrypted to recipients", "give those, or ");
    } else if (passphrase === undefined) {
      throw refusal("backups that are encrypted with a passphrase", "give that, or ");
    } else if (!(await isPassphraseOf(head, passphrase).catch((cause) => Promise.reject(damaged(name, cause))))) {
      throw refusal(`${name}, which has another passphrase`, "give that, or ");
    }
  }
}
