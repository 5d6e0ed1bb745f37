import { effectsOf, type StoreOutput } from "@annalist/core";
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

/** A caller who is further behind than this many events is told to start afresh, so that no call reads much. */
const MOST_NEW = 5_000;
/** New events vouch for nothing before them, so some of those are checked too: this many in a space, and in all. */
const LOOK_BACK = { each: 100, all: 1_000 };

type Grown = StoreOutput<"news">["spaces"][number];

/** It reads the log's new entries, so it costs what has been written since, however much the store holds. */
export const news: StoreHandler<"news"> = async (context, { after }, named) => {
  const { position, firsts, isCut } = await grownSince(context, after);
  const grown = await context.streams.withIds([...firsts.keys()]);
  const damage = new Damage();
  const lookBack = Math.min(LOOK_BACK.each, Math.ceil(LOOK_BACK.all / firsts.size));
  const check = (space: Stream): Promise<Grown> => checkEnd(context, space, lookBack, firsts.get(space.id));
  const spaces = await damage.each(
    grown.filter(({ name }) => sees(context, name)),
    check,
  );
  await damage.each(
    named.filter(({ id }) => !firsts.has(id)),
    check,
  );
  // An erased space has lost its name, so nothing shows whether the caller could see it.
  const erased = isCut || spaces.some((it) => it.erased) || grown.some((it) => it.isErased || damage.spaces.has(it));
  return { position, spaces, erased, ...damage.report };
};

/** The first new revision of each space, by its id. */
async function grownSince(
  { log }: Context,
  after: string | undefined,
): Promise<{ position: string; firsts: Map<string, number>; isCut?: true }> {
  const firsts = new Map<string, number>();
  // An event that comes between these two steps is then reported twice, and not never.
  const position = await log.position();
  let count = 0;
  for await (const page of after === undefined ? [] : log.entries(after)) {
    for (const { space, revision } of page) if (!firsts.has(space)) firsts.set(space, revision);
    count += page.length;
    if (count > MOST_NEW) return { position, firsts: new Map(), isCut: true };
  }
  return { position, firsts };
}

/** Reading finishes the space's erasures first, so whoever hears of one can no longer be given what it took. */
async function checkEnd(context: Context, space: Stream, lookBack: number, first = Infinity): Promise<Grown> {
  const { revision } = await read(context, space);
  const start = Math.max(0, Math.min(first - 1, revision) - lookBack);
  let erased = false;
  for await (const page of readEvents(
    context,
    new Chain(space, { revision: start }),
    Math.min(revision, first + MOST_NEW),
  )) {
    erased ||= page.some((event) => event.revision >= first && effectsOf(event).erased !== undefined);
  }
  return { space: space.name, revision, isNew: first === 1, erased };
}
