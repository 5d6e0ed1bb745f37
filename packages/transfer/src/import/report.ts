import type { Imported } from "@annalist/core";
import { People } from "./chat/people.ts";
import type { ForgetOrder } from "./forget-orders.ts";

/** Messages name fields, and a file can have any number of those. */
const MOST_REASONS = 100;

/** What an import learns of its source, across its files. */
export class Report {
  /** What is amiss with the first record of no known form. */
  unknown?: string;
  readonly formats = new Set<string>();
  readonly warnings = new Set<string>();
  readonly reasons = new Map<string, Imported["reasons"][number]>();
  /** The names of a chat's members, by their ids. */
  readonly people = new People();
  /** What an assistant was told to forget of its saved memories. */
  readonly orders: ForgetOrder[] = [];

  skip(given: string, where: string, count = 1): void {
    const why = this.reasons.has(given) || this.reasons.size < MOST_REASONS ? given : "other reasons";
    const known = this.reasons.get(why);
    this.reasons.set(why, { why, count: count + (known?.count ?? 0), first: known?.first ?? where });
  }
}
