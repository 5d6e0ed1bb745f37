import { compact, type Memory, type MemoryState, snapshot, stateOf, type Version } from "@annalist/core";
import { z } from "zod";
import { type Handler, Pager, type Placed, type Reader, read } from "../../kernel/index.ts";

const place = z.object({ from: snapshot, to: snapshot, after: z.int() });

/** How one memory differs. Its `state` is that at the later point, where it is not current. */
type Difference = { id: string; state?: MemoryState } & (
  | { list: "removed"; before: Memory }
  | { list: "added" | "changed" | "hidden"; before?: Memory; after: Memory }
);

/** Compares what two points show rather than the events between them, since time alone also adds and removes memories. */
export const diff: Handler<"diff"> = async (context, space, request) => {
  const { validAt, status } = request;
  const pager = new Pager(place, request, { diff: space, validAt, status });
  const earlier = await read(context, space, { asOf: pager.from?.from ?? request.from, validAt }, "from");
  const later = await read(context, space, { asOf: pager.from?.to ?? request.to, validAt }, "to");
  const points = { from: earlier.snapshot, to: later.snapshot };
  const found = differences(earlier, later, status === "all", pager.from?.after);
  const { items, cursor } = await pager.take(found, (after) => ({ ...points, after }));

  items.reverse();
  const pairs = (list: Difference["list"]): { before: Memory; after: Memory }[] =>
    items.flatMap(({ id, state, list: own, ...pair }) =>
      own === list ? (pair as { before: Memory; after: Memory }) : [],
    );
  const states = Object.fromEntries(items.flatMap(({ id, state }) => (state ? [[id, state]] : [])));
  return compact({
    added: pairs("added").map(({ after }) => after),
    removed: pairs("removed").map(({ before }) => before),
    changed: pairs("changed"),
    truncated: cursor !== undefined,
    cursor,
    ...points,
    ...(status && { hidden: pairs("hidden"), states }),
  });
};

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
    if (!version) continue;
    const before = gone ? earlier.present(gone) : !come && replaced ? later.present(replaced) : undefined;
    const after = come ? later.present(come) : !gone && written ? later.present(written) : undefined;
    const list = !after ? "removed" : !come ? "hidden" : before ? "changed" : "added";
    // When `to` is the earlier point, a removed memory may not exist there yet.
    const latest = replaced ? written : (written ?? gone);
    const state = !come && latest ? stateOf(latest, later.moment) : undefined;
    yield [version.created, compact({ id: version.standing.id, list, before, after, state }) as Difference];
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
