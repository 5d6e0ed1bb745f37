import type { Place, Secret } from "@annalist/core";
import { findCards } from "./cards.ts";
import { findCredentials, findInField } from "./credentials.ts";
import { isInSeries, nameAt } from "./fields.ts";
import { findKeys } from "./first-rules.ts";
import { findLogins } from "./logins.ts";
import { findNationalIds } from "./national-ids.ts";
import { scanField } from "./scan.ts";
import { findVendorKeys } from "./vendor-keys.ts";

// Every write is scanned, so each rule takes time in proportion to the text: a repetition is bounded, or nothing after it can fail.

/** Where two rules find the same secret, the earlier one names its kind. */
const RULES = [findKeys, findVendorKeys, findCards, findNationalIds, findLogins, findCredentials];

/** The secrets in a text, which may overlap. `field` is the name of the field that holds it. */
export function findSecrets(text: string, field = "", place?: Place): Secret[] {
  if (place && isInSeries(field, place)) return [];
  const name = place ? nameAt(text, field, place) : field;
  const found = scanField(text, name, (named) => RULES.flatMap((find) => find(named)));
  return name ? [...found, ...findInField(text, name)] : found;
}
