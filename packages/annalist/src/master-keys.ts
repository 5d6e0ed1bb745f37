import { AnnalistError } from "@annalist/core";
import { z } from "zod";
import { variable } from "./variables.ts";

export interface MasterKeyOptions {
  /**
   * 32 bytes in base64 that encrypt the store's keys. Without it, such a store cannot be read. The default is
   * `ANNALIST_MASTER_KEY`.
   */
  masterKey?: string;
  /** The master key that `masterKey` replaces. The default is `ANNALIST_OLD_MASTER_KEY`. */
  oldMasterKey?: string;
}

const key = z
  .string()
  .trim()
  .regex(/^[\w+/-]{43}=?$/, "must be 32 bytes in base64, as `openssl rand -base64 32` gives")
  .optional();

export const masterKeyOptions = { masterKey: key, oldMasterKey: key };

export function chooseMasterKeys(given: MasterKeyOptions): { masterKey?: Buffer; oldMasterKey?: Buffer } {
  const [masterKey, oldMasterKey] = [
    given.masterKey ?? variable("MASTER_KEY", key),
    given.oldMasterKey ?? variable("OLD_MASTER_KEY", key),
  ].map((text) => (text === undefined ? undefined : Buffer.from(text, "base64")));
  if (oldMasterKey && !masterKey) {
    throw new AnnalistError("invalid", "ANNALIST_OLD_MASTER_KEY needs the new key in ANNALIST_MASTER_KEY");
  }
  return { masterKey, oldMasterKey };
}
