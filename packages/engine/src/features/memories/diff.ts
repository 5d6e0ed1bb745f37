import {
  canonical,
  compact,
  isExtractionNote,
  type Memory,
  type MemoryState,
  snapshot,
  stateOf,
  unlessEmpty,
  type Version,
} from "@annalist/core";
import { z } from "zod";
import { type Handler, Pager, type Placed, type Reader, read } from "../../kernel/index.ts";

const place = z.object({ from: snapshot, to: snapshot, after: z.int() });

/** How one memory differs: in one of four ways. Its `state` is that at the later point, if it is not current there. */
interface Difference {
  added?: Memory;
  removed?: Memory;
  changed?: { before: Memory; after: Memory };
  hidden?: { before?: Memory; after: Memory };
  state?: [id: string, MemoryState];
}

/** Compares what two points show rather than the events between them, since time alone also adds and removes memories. */
export const diff: Handler<"diff"> = async (context, space, request) => {
  const { validAt, status } = request;
  const pager = new Pager(place, request, { diff: space.name, validAt, status });
  const earlier = await read(context, space, { asOf: pager.from?.from ?? request.from, validAt }, "from");
  const later = await read(context, space, { asOf: pager.from?.to ?? request.to, validAt }, "to");
  const points = { from: earlier.snapshot, to: later.snapshot };
  const found = differences(earlier, later, status === "all", pager.from?.after);
  const { items, cursor } = await pager.take(found, (after) => ({ ...points, after }));

  items.reverse();
  const all = <Way extends keyof Difference>(way: Way): NonNullable<Difference[Way]>[] =>
    items.map((item) => item[way]).filter((it) => it !== undefined);
  return compact({
    added: all("added"),
    removed: all("removed"),
    changed: all("changed"),
    corrected: unlessEmpty(await correctionsOf(all("removed"), later)),
    truncated: cursor !== undefined,
    cursor,
    ...points,
    ...(status && { hidden: all("hidden"), states: Object.fromEntries(all("state")) }),
  });
};

/** A removed memory is given as the earlier point had it, which would hide a correction that came before its end. */
async function correctionsOf(removed: Memory[], later: Reader): Promise<NonNullable<Difference["changed"]>[]> {
  const contentOf = ({ version, revision, recordedAt, status, validTo, supersededBy, ...content }: Memory): string =>
    canonical(content);
  const latest = await later.find({ ids: removed.map(({ id }) => id) });
  const byId = new Map(latest.map((version) => [version.standing.id, later.present(version)]));
  return removed.flatMap((before) => {
    const after = byId.get(before.id) ?? before;
    return contentOf(after) === contentOf(before) ? [] : { before, after };
  });
}

/** The newest memory first. With `hiddenToo`, also those that changed though they are current at neither point. */
async function* differences(
  earlier: Reader,
  later: Reader,
  hiddenToo: boolean,
  start?: number,
): AsyncGenerator<Placed<Difference>> {
  const onlyIn = (reader: Reader, other: Reader, visible: boolean): AsyncGenerator<Version> => {
    const except = { revision: other.revision, moment: visible ? other.moment : undefined };
    return reader.select({ moment: visible ? reader.moment : undefined, except, order: "newest", after: start });
  };
  const sides = (hiddenToo ? [true, false] : [true]).flatMap((it) => [
    onlyIn(earlier, later, it),
    onlyIn(later, earlier, it),
  ]);
  for await (const [gone, come, replaced, written] of byMemory(sides)) {
    const version = gone ?? come ?? written;
    if (!version || isExtractionNote(version.content)) continue;
    const difference: Difference = {};
    if (gone && come) difference.changed = { before: earlier.present(gone), after: later.present(come) };
    else if (come) difference.added = later.present(come);
    else if (gone) difference.removed = earlier.present(gone);
    else difference.hidden = compact({ before: replaced && later.present(replaced), after: later.present(version) });
    // When `to` is the earlier point, a removed memory may not exist there yet.
    const latest = replaced ? written : (written ?? gone);
    if (!come && latest) difference.state = [latest.standing.id, stateOf(latest, later.moment)];
    yield [version.created, difference];
  }
}

/** Merges lists that have the newest memory first. For each memory, it gives the version that each list has, if any. */
async function* byMemory(lists: AsyncIterator<Version>[]): AsyncGenerator<(Version | undefined)[]> {
  const heads: (Version | undefined)[] = [];
  for (const list of lists) heads.push((await list.next()).value);
  while (heads.some(Boolean)) {
    const newest = Math.max(...heads.map((head) => head?.created ?? 0));
    const versions = heads.map((head) => (head?.created === newest ? head : undefined));
    yield versions;
    for (const [index, list] of lists.entries()) if (versions[index]) heads[index] = (await list.next()).value;
  }
}
