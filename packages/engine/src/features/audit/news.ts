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
  const { position, grown, isBehind } = await grownSince(context, after);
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
    (await mayHaveLostScope(context, grown));
  return { position, spaces, erased, ...damage.report };
};

/** The spaces that have grown, by their ids. Only the caller's own count towards the limit. */
async function grownSince(
  context: Context,
  after: string | undefined,
): Promise<{ position: string; grown: Map<string, Growth>; isBehind: boolean }> {
  const { log, streams } = context;
  const grown = new Map<string, Growth>();
  // An event that comes between these two steps is then reported twice, and not never.
  const end = await log.position();
  let [count, reached] = [0, end];
  for await (const page of after === undefined ? [] : log.entries(after)) {
    const unmet = new Set(page.flatMap(({ space }) => (grown.has(space) ? [] : space)));
    const met = new Map((await streams.withIds([...unmet])).map((it) => [it.id, it]));
    for (const { space: id, revision, position } of page) {
      const { space = met.get(id) as Stream, first = revision } = grown.get(id) ?? {};
      if (sees(context, space.name)) {
        if (++count > MOST_NEW) return { position: reached, grown, isBehind: true };
        reached = position;
      }
      grown.set(id, { space, first, last: revision });
    }
  }
  return { position: end, grown, isBehind: false };
}

/**
 * An erased space is known only by its pseudonym. That lies outside a part of the caller's scope only if the space was
 * the last one there, so a part that still has an older space has lost none that way.
 */
async function mayHaveLostScope(context: Context, grown: Map<string, Growth>): Promise<boolean> {
  const { caller, streams } = context;
  if (!caller) return false;
  const homes = [...grown.values()].flatMap(({ space }) => (space.isErased ? parentOf(space.name) : []));
  async function hasOlderSpace(part: string, isPrefix: boolean): Promise<boolean> {
    const isOlder = ({ id, isNew }: Stream): boolean => !isNew && grown.get(id)?.first !== 1;
    if (!isPrefix) return isOlder(await streams.named(part));
    for await (const page of streams.list({ prefix: part, live: true })) if (page.some(isOlder)) return true;
    return false;
  }
  for (const part of scopeOf(caller)) {
    const isUnderOne = homes.some((home) => !home || isWithin(part, home));
    if (isUnderOne && !(await hasOlderSpace(part, coversPrefix(caller, part)))) return true;
  }
  return false;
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
