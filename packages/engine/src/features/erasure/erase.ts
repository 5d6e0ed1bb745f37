import {
  AnnalistError,
  compact,
  type Erasure,
  type EventData,
  effectsOf,
  erasedCount,
  type Step,
  type StoreOutput,
  unlessEmpty,
  type WriteOptions,
} from "@annalist/core";
import {
  type Context,
  counted,
  Damage,
  eraseName,
  eventAt,
  type Handler,
  knownSpaces,
  loggedSpaces,
  type Outcome,
  read,
  readHead,
  type StoreHandler,
  type Stream,
  stopsSpace,
  tryStep,
  vacate,
} from "../../kernel/index.ts";
import { locateQueries, previewOf } from "./preview.ts";
import { sharedReadsOf, whatIsLeft } from "./remains.ts";

const ERASE_ALL: Step = { type: "eraseAll" };

export const erase: Handler<"erase"> = (context, space, { ids, key, sources, alone, dryRun, ...options }) =>
  (dryRun ? preview : commit)(context, space, { type: "erase", ids, key, sources, alone }, options);

export const eraseAll: Handler<"eraseAll"> = async (context, space, { dryRun, ...options }) => {
  const result = await clear(context, space, options, dryRun).finally(() => dryRun || withdraw(context, space.name));
  const spacesLeft: string[] = [];
  for (const other of await loggedSpaces(context, { prefix: space.name })) {
    if (other.name !== space.name && !other.isErased && !(await isEmptied(context, other))) spacesLeft.push(other.name);
  }
  const left = await whatIsLeft(context, space, await context.tokens.list(), dryRun, result.remains);
  return compact({ ...result, ...left, spacesLeft: unlessEmpty(spacesLeft) });
};

export const eraseByPrefix: StoreHandler<"eraseAll"> = async (context, request) => {
  const { prefix, dryRun, ...options } = request;
  const known = await knownSpaces(context, { prefix });
  const eraseOne = async (space: Stream): Promise<[Stream, Erasure]> => [
    space,
    await clear(context, space, options, dryRun),
  ];
  const damage = new Damage();
  const erasures = await damage
    .each(counted(known, "Erasing spaces", context.progress), eraseOne)
    .finally(() => dryRun || withdraw(context, prefix));
  if (!dryRun) damage.throwIfAny();
  // A mistyped name must not pass for an erasure.
  if (known.length === 0)
    throw new AnnalistError("not_found", `there is no space at or under ${prefix}, so nothing was erased`);

  const previews = new Map(erasures.flatMap(([space, { preview }]) => (preview ? [[space, preview]] : [])));
  await locateQueries(context, previews, prefix);
  const tokens = await context.tokens.list();
  const spaces: StoreOutput<"eraseAll">["spaces"] = [];
  for (const [space, { recordedAt, dryRun: _, ...erasure }] of erasures) {
    spaces.push({
      space: space.name,
      ...erasure,
      ...(await whatIsLeft(context, space, tokens, dryRun, erasure.remains)),
    });
  }
  return { erased: spaces.reduce((sum, { erased }) => sum + erased, 0), spaces, dryRun, ...damage.report };
};

/** It runs even if there was nothing to erase, since an earlier run may have ended just before this. */
async function withdraw(context: Context, name: string): Promise<void> {
  await vacate(context, name);
  await context.directory.scrub();
}

async function commit(context: Context, space: Stream, step: Step, options: WriteOptions): Promise<Erasure> {
  const [outcome] = (await context.submit(space, { steps: [step], options })).outcomes as [Outcome];
  const { revision, recordedAt } = outcome;
  return { ...reportOf(outcome), revision, recordedAt, ...(await finish(context, space)) };
}

/** Projecting the event is what destroys the keys, so an erasure cut short here is finished by the next catch-up. */
async function finish({ projections }: Context, space: Stream): Promise<Pick<Erasure, "degraded">> {
  const degraded = await projections.finishErasures(space);
  return degraded.length > 0 ? { degraded } : {};
}

async function clear(context: Context, space: Stream, options: WriteOptions, dryRun: boolean): Promise<Erasure> {
  const sharedReads = space.isErased ? undefined : await sharedReadsOf(context, space);
  const erasure = await (dryRun ? preview(context, space, ERASE_ALL, options) : destroy(context, space, options));
  return sharedReads ? { ...erasure, remains: { sharedReads } } : erasure;
}

async function destroy(context: Context, space: Stream, options: WriteOptions): Promise<Erasure> {
  async function eraseOrFinish(): Promise<Erasure> {
    const head = space.isErased ? await readHead(context.log, space) : undefined;
    // An earlier run may have ended before it destroyed the keys.
    const erasure = head?.ended
      ? { erased: 0, revision: head.revision, recordedAt: head.recordedAt, ...(await finish(context, space)) }
      : await commit(context, space, ERASE_ALL, options);
    // Its marks and bookmarks are not keyed with a secret, so they have to be deleted.
    if (space.isStoredByName)
      await context.projections.rebuild(await context.streams.withId(space.id)).then(context.scrub);
    return erasure;
  }
  // A damaged log cannot show that the caller's condition holds.
  return options.expectedRevision === undefined ? evenIfDamaged(context, space, eraseOrFinish()) : eraseOrFinish();
}

/** If the erasure of a whole space meets damage, its content goes all the same, and the error says so. */
async function evenIfDamaged<T>(context: Context, space: Stream, erasing: Promise<T>): Promise<T> {
  try {
    return await erasing;
  } catch (cause) {
    if (!(cause instanceof AnnalistError) || cause.code !== "corrupt") throw cause;
    await context.keys.destroyAll(space.id);
    await eraseName(context, space);
    await context.projections.discard(space);
    const done = "Its name, and all its keys and read models, have been destroyed, but its log may not record that";
    throw new AnnalistError("corrupt", `${cause.message}. ${done}`, { cause });
  }
}

async function preview(context: Context, space: Stream, step: Step, options: WriteOptions): Promise<Erasure> {
  const reader = await read(context, space);
  const { revision, at } = reader.snapshot;
  const { data, companions = [], passages } = await tryStep(context, reader, step, options);
  const found = compact({ ...(await previewOf(context, reader, effectsOf(data).erased ?? [])), passages });
  // The copies are not made, so the turns that would be shortened go by the ids that they have.
  const originals = new Map(companions.map(({ data, content }) => [data.id, content?.replaces?.at(-1)]));
  const report = reportOf(data, (id) => originals.get(id) ?? id);
  return { ...report, revision, recordedAt: at, dryRun: true, preview: found };
}

function reportOf(
  data: EventData,
  idOf = (id: string): string => id,
): Pick<Erasure, "erased" | "forgotten" | "shortened"> {
  const { forgotten, shortened } = data.type === "erased" ? data : {};
  return compact({ erased: erasedCount(data), forgotten: forgotten?.map(idOf), shortened: shortened?.map(idOf) });
}

/** Whether a space of format 1 was erased by its last event. That cannot be known of a damaged one. */
async function isEmptied({ log }: Context, space: Stream): Promise<boolean> {
  try {
    return (await eventAt(log, space, (await readHead(log, space)).revision)).type === "cleared";
  } catch (error) {
    if (stopsSpace(error)) return false;
    throw error;
  }
}
