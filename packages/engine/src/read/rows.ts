import type { Version } from "@annalist/core";
import { Keyring } from "../log/seal.ts";
import type { KeyStore, Row } from "../ports/index.ts";

/** Unseals rows of the memories model, leaving out any that have been erased meanwhile. */
export async function openRows(keys: KeyStore, space: string, rows: Row[]): Promise<Version[]> {
  const ids = rows.map(({ standing }) => standing.id);
  const keyring = await Keyring.fetch(keys, space, ids);
  return rows.flatMap((row) => {
    const content = keyring.payload(row.standing.id, row.content.sealed)?.content;
    return content ? { ...row, content } : [];
  });
}
