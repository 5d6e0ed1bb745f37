import { z } from "zod";
import { retryAfterReset } from "./async/reset.ts";
import type { Ports } from "./ports/index.ts";
import { loggedSpaces } from "./spaces.ts";

const bookmark = z.object({
  position: z.string(),
  /** The spaces that are not finished, each with the time at which it is due again. */
  unfinished: z.array(z.tuple([z.string(), z.number()])),
});

/** Works on a space, and gives the time at which to come back to it, unless it is finished. */
export type Visit = (space: string) => Promise<number | undefined>;

/**
 * Visits the spaces that have been written to since the last pass of this name, in any process, and those that are due
 * again. The first pass visits every space. A pass that throws is forgotten.
 */
export async function visitChangedSpaces(
  ports: Pick<Ports, "log" | "bookmarks" | "clock">,
  name: string,
  visit: Visit,
  atOnce = 1,
): Promise<void> {
  const { log, bookmarks, clock } = ports;
  const last = bookmark.safeParse(await retryAfterReset(() => bookmarks.get("", name))).data;
  // A process may lack the right to read the whole log. Any other trouble shows again when the spaces are listed.
  const position = await log.position().catch(() => undefined);
  const changed = last && (await spacesWrittenAfter(ports, last.position).catch(() => undefined));

  const unfinished = new Map(last?.unfinished);
  const due = changed ?? new Set(await loggedSpaces(ports));
  const now = clock();
  for (const [space, time] of unfinished) if (time <= now) due.add(space);
  const waiting = due.values();
  async function work(): Promise<void> {
    for (const space of waiting) {
      const again = await visit(space);
      if (again === undefined) unfinished.delete(space);
      else unfinished.set(space, again);
    }
  }
  await Promise.all(Array.from({ length: atOnce }, work));
  if (position === undefined || (due.size === 0 && position === last?.position)) return;
  await bookmarks.set("", name, { position, unfinished: [...unfinished] });
}

/** It throws if the log has been restored to before that position. */
async function spacesWrittenAfter({ log }: Pick<Ports, "log">, position: string): Promise<Set<string>> {
  const spaces = new Set<string>();
  for await (const entries of log.entries(position || undefined)) for (const { space } of entries) spaces.add(space);
  return spaces;
}
