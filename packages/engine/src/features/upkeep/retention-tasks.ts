import { meets, type Rule, showsEarly } from "@annalist/core";
import {
  type Context,
  digestOf,
  type Lane,
  loggedSpaces,
  type Reader,
  read,
  type Task,
  type Turn,
} from "../../kernel/index.ts";
import type { Watched } from "./last-returned.ts";
import { retain, rulesFor } from "./retain.ts";

/** Memories age with no event, so this often the rules are applied to all of them. */
const AGEING_MS = 3_600_000;
/** How soon it looks again whether a space's turns have been read. */
const WAIT_MS = 1_000;

/**
 * Applies the store's rules to a space if they meet any memory that is new since its last run, or any at all once they
 * have aged. Turns stay while `areTurnsWanted` says that another job is about to read them.
 */
export function retentionTask(
  context: Context & Watched,
  all: Rule[],
  areTurnsWanted: (space: string) => boolean,
): Task {
  const { bookmarks } = context;
  async function run(space: string): Promise<Turn | undefined> {
    const rules = rulesFor(space, all);
    if (rules.length === 0) return;
    const name = `retention ${digestOf(rules)}`;
    const agedAt = await bookmarks.get("", agedName(all));
    const [revision, lastAgedAt] = ((await bookmarks.get(space, name)) ?? [0]) as [number, unknown];
    const reader = await read(context, space);
    const met = await whatMeets(reader, rules, agedAt === lastAgedAt ? revision : 0, areTurnsWanted(space));
    if (met === "turns") return { againInMs: WAIT_MS };
    if (met) await retain(context, space, { rules });
    await bookmarks.set(space, name, [reader.revision, agedAt]);
  }
  return { name: "retain", atOnce: 2, exclusive: true, run };
}

/** Queues the spaces that have changed or, unless some process has done so within the hour, all of them. */
export async function sweepForRetention(context: Context, rules: Rule[], lane: Lane): Promise<void> {
  const { bookmarks, clock } = context;
  if (Math.abs(clock() - Number((await bookmarks.get("", agedName(rules))) ?? -Infinity)) >= AGEING_MS) {
    const spaces = await loggedSpaces(context);
    await bookmarks.set("", agedName(rules), clock());
    for (const space of spaces) lane.schedule(space);
  }
  await lane.sweep();
}

function agedName(rules: Rule[]): string {
  return `aged ${digestOf(rules)}`;
}

async function whatMeets(
  reader: Reader,
  rules: Rule[],
  after: number,
  seeksTurns: boolean,
): Promise<boolean | "turns"> {
  let met = false;
  for await (const version of reader.select({ after })) {
    for (const rule of rules) {
      if (!(await meets(rule, version, reader.moment.at, async () => 0))) continue;
      if (!seeksTurns) return true;
      if (version.session !== undefined && showsEarly(version.content)) return "turns";
      met = true;
    }
  }
  return met;
}
