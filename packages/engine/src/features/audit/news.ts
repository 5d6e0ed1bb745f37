import { coversPrefix, effectsOf, isWithin, parentOf, type StoreOutput, scopeOf } from "@annalist/core";
import {
  Chain,
  type Context,
  Damage,
  read,
  readEvents,
  type StoreHandler,
  type Stream,
  sees,
} from "../../kernel/index.ts";

/** No call checks more of the caller's new events than this. The next one goes on from there. */
const MOST_NEW = 5_000;
/** New events vouch for nothing before them, so some of those are checked too: this many in a space, and in all. */
const LOOK_BACK = { each: 100, all: 1_000 };

type Grown = StoreOutput<"news">["spaces"][number];

/** A space's new revisions. */
interface Growth {
  space: Stream;
  first: number;
  last: number;
}

/** It reads the log's new entries, so it costs what has been written since, however much the store holds. */
export const news: StoreHandler<"news"> = async (context, { after }, named) => {
  const [start, ...held] = after?.split(".") ?? [];
  // An event that comes between these steps is then reported twice, and not never.
  const end = await context.log.position();
  const witnesses = await witnessesOf(context);
  const { reached, grown, isBehind } = await grownSince(context, start, end);
  const seen = [...grown.values()].flatMap(({ space }) => (sees(context, space.name) ? space : []));
  const damage = new Damage();
  const lookBack = Math.min(LOOK_BACK.each, Math.ceil(LOOK_BACK.all / seen.length));
  const check = (space: Stream): Promise<Grown> => checkEnd(context, space, lookBack, grown.get(space.id));
  const spaces = await damage.each(seen, check);
  await damage.each(
    named.filter(({ id }) => !grown.has(id)),
    check,
  );
  const erased =
    isBehind ||
    spaces.some((it) => it.erased) ||
    seen.some((it) => it.isErased || damage.spaces.has(it)) ||
    mayHaveLostScope(context, grown, held, witnesses);
  const ids = [...witnesses.values()].flatMap((it) => (it && !it.isStoredByName ? it.id : []));
  return { position: [reached, ...ids].join("."), spaces, erased, ...damage.report };
};

/** The spaces that have grown, by their ids. Only the caller's own count towards the limit. */
async function grownSince(
  context: Context,
  after: string | undefined,
  end: string,
): Promise<{ reached: string; grown: Map<string, Growth>; isBehind: boolean }> {
  const { log, streams } = context;
  const grown = new Map<string, Growth>();
  let [count, reached] = [0, end];
  for await (const page of after === undefined ? [] : log.entries(after)) {
    const unmet = new Set(page.flatMap(({ space }) => (grown.has(space) ? [] : space)));
    const met = new Map((await streams.withIds([...unmet])).map((it) => [it.id, it]));
    for (const { space: id, revision, position } of page) {
      const { space = met.get(id) as Stream, first = revision } = grown.get(id) ?? {};
      if (sees(context, space.name)) {
        if (++count > MOST_NEW) return { reached, grown, isBehind: true };
        reached = position;
      }
      grown.set(id, { space, first, last: revision });
    }
  }
  return { reached: end, grown, isBehind: false };
}

/** For each part of the caller's scope, one of the spaces that it has, if it has any. */
async function witnessesOf({ caller, streams }: Context): Promise<Map<string, Stream | undefined>> {
  async function witnessOf(part: string, isPrefix: boolean): Promise<Stream | undefined> {
    if (!isPrefix) return streams.named(part).then((it) => (it.isNew ? undefined : it));
    for await (const [first] of streams.list({ prefix: part, live: true })) if (first) return first;
    return undefined;
  }
  const witnesses = new Map<string, Stream | undefined>();
  if (caller)
    for (const part of scopeOf(caller)) witnesses.set(part, await witnessOf(part, coversPrefix(caller, part)));
  return witnesses;
}

/**
 * An erased space is known only by its pseudonym, which lies outside the caller's scope if the space was the last one in a
 * part of that. So a position names a witness of each part, by an id that nobody can guess. Only a space that came and
 * went between two calls has to be placed by where its pseudonym lies.
 */
function mayHaveLostScope(
  context: Context,
  grown: Map<string, Growth>,
  held: string[],
  witnesses: Map<string, Stream | undefined>,
): boolean {
  const vacant = [...witnesses].flatMap(([part, it]) => (!it || grown.get(it.id)?.first === 1 ? part : []));
  return [...grown.values()].some(({ space, first }) => {
    if (!space.isErased) return false;
    if (space.isStoredByName) return sees(context, space.id);
    const home = parentOf(space.name);
    return first === 1 ? vacant.some((part) => !home || isWithin(part, home)) : held.includes(space.id);
  });
}

/** Reading finishes the space's erasures first, so whoever hears of one can no longer be given what it took. */
async function checkEnd(context: Context, space: Stream, lookBack: number, growth?: Growth): Promise<Grown> {
  const { first = Infinity, last = Infinity } = growth ?? {};
  const { revision } = await read(context, space);
  const start = Math.max(0, Math.min(first - 1, revision) - lookBack);
  let erased = false;
  for await (const page of readEvents(context, new Chain(space, { revision: start }), Math.min(revision, last))) {
    erased ||= page.some((event) => event.revision >= first && effectsOf(event).erased !== undefined);
  }
  return { space: space.name, revision, isNew: first === 1, erased };
}
