import type { Secret } from "@annalist/core";
import { findCards } from "./cards.ts";
import { findCredentials, findInField } from "./credentials.ts";
import { findKeys } from "./first-rules.ts";
import { findLogins } from "./logins.ts";
import { findNationalIds } from "./national-ids.ts";
import { scanField } from "./scan.ts";
import { findVendorKeys } from "./vendor-keys.ts";

// Every write is scanned, so each rule takes time in proportion to the text: a repetition is bounded, or nothing after it can fail.

/** Where two rules find the same secret, the earlier one names its kind. */
const RULES = [findKeys, findVendorKeys, findCards, findNationalIds, findLogins, findCredentials];

/** The secrets in a text, which may overlap. `name` is that of the field that holds it. */
export function findSecrets(text: string, name?: string): Secret[] {
  const found = scanField(text, name, (field) => RULES.flatMap((find) => find(field)));
  return name ? [...found, ...findInField(text, name)] : found;
}
