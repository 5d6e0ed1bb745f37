import {
  AnnalistError,
  compact,
  endOfDay,
  isDate,
  iso,
  isoIn,
  millis,
  momentOf,
  type Operations,
  type Output,
  type Point,
  type Request,
  revisionIn,
  type Snapshot,
  type StoreOperations,
  type StoreOutput,
  type StoreRequest,
} from "@annalist/core";
import type { SharedEmbedder } from "../embed/shared-embedder.ts";
import { presentOf, timeOf } from "../log/present.ts";
import { eventAt, lastWhere } from "../log/read.ts";
import { type EventLog, type Head, ORIGIN, type Ports, type ReadModels, type RowQuery } from "../ports/index.ts";
import type { ProjectionRunner } from "../projections/runner.ts";
import type { SpaceFilter } from "../spaces.ts";
import { zoneOf } from "./zone.ts";

/** The zone in which a day ends last. */
const LAST_ZONE = "-12:00";

/** What every read is given. */
export interface ReadContext
  extends ReadModels,
    Pick<
      Ports,
      "log" | "keys" | "embedder" | "reranker" | "countTokens" | "bookmarks" | "clock" | "timeZone" | "progress"
    > {
  projections: ProjectionRunner;
  sharedEmbedder?: SharedEmbedder;
  /** How long a read waits for the search index and the embedder before it answers without them. */
  waitMs: number;
  closing: AbortSignal;
  /** The spaces that the caller may know of. */
  sees: SpaceFilter;
}

/** Carries out one operation on one space. */
export type Handler<Name extends keyof Operations, Context = ReadContext> = (
  context: Context,
  space: string,
  request: Request<Name>,
) => Promise<Output<Name>>;

/** Carries out one operation on a whole store. */
export type StoreHandler<Name extends keyof StoreOperations, Context = ReadContext> = (
  context: Context,
  request: StoreRequest<Name>,
  sees: SpaceFilter,
) => Promise<StoreOutput<Name>>;

/** Fixes the point a read answers from. Even a read of the past catches up first, to honour today's erasures. */
export async function snapshotOf(context: ReadContext, space: string, asOf?: Point, field?: string): Promise<Snapshot> {
  return locate(context, space, await context.projections.catchUp("memories", space), asOf, field);
}

/** Catches some spaces up, and gives the head of each. */
export async function headsOf({ projections }: ReadContext, spaces: string[]): Promise<Map<string, Head>> {
  const catchingUp = spaces.map(async (space) => [space, await projections.catchUp("memories", space)] as const);
  return new Map(await Promise.all(catchingUp));
}

/** One snapshot over several spaces, with one clock. Its `revision` is that of the first. */
export async function jointSnapshotOf(context: ReadContext, heads: Map<string, Head>, asOf?: Point): Promise<Snapshot> {
  const [first, ...others] = heads;
  if (first && others.length === 0) return locate(context, ...first, asOf);
  if (typeof asOf === "number" || (typeof asOf === "object" && !asOf.spaces)) {
    const help = "give a time, or the snapshot of a read of these spaces";
    throw new AnnalistError(
      "invalid",
      `asOf: a revision needs exactly one space, since each space has its own revisions; ${help}`,
    );
  }
  const locating = [...heads].map(async ([space, head]) => ({ space, ...(await locate(context, space, head, asOf)) }));
  const each = await Promise.all(locating);
  const at = iso(Math.max(...each.map(({ at }) => millis(at))));
  const bounds = each.flatMap(({ ahead }) => (ahead ? [millis(ahead.from), millis(ahead.to)] : []));
  const ahead = bounds.length > 0 ? { from: iso(Math.min(...bounds)), to: iso(Math.max(...bounds)) } : undefined;
  const spaces = each.map(({ space, revision }) => ({ space, revision }));
  return compact({ revision: each[0]?.revision ?? 0, at, ahead, spaces });
}

export function revisionsIn(snapshot: Snapshot, spaces: string[]): { space: string; revision: number }[] {
  return spaces.map((space) => ({ space, revision: revisionIn(snapshot, space) }));
}

export async function locate(
  context: ReadContext,
  space: string,
  head: Head,
  asOf: Point | undefined,
  field = "asOf",
): Promise<Snapshot> {
  const { log, clock } = context;
  if (asOf === undefined) return { revision: head.revision, ...(await presentOf(log, space, head, clock())) };
  if (isDate(asOf)) return locateDay(context, space, head, asOf);
  if (typeof asOf === "string") {
    return { revision: await revisionAt(log, space, head, millis(asOf)), at: iso(millis(asOf)) };
  }

  const revision = typeof asOf === "number" ? asOf : revisionIn(asOf, space, field);
  checkNotPast(head, space, revision, field);
  const event = revision === 0 ? { ...ORIGIN, commit: 0 } : await eventAt(log, space, revision);
  if (typeof asOf !== "number") return compact({ revision: event.commit, at: asOf.at, ahead: asOf.ahead });
  return { revision: event.commit, ...(await presentOf(log, space, event, millis(timeOf(event)))) };
}

/** The end of a day, in the zone that the space was in by then. Today ends now. */
async function locateDay(context: ReadContext, space: string, head: Head, date: string): Promise<Snapshot> {
  const revision = await revisionAt(context.log, space, head, millis(endOfDay(date, LAST_ZONE)));
  const zone = await zoneOf(context, [{ space, revision }]);
  const isToday = isoIn(context.clock(), zone).startsWith(date);
  return locate(context, space, head, isToday ? undefined : endOfDay(date, zone));
}

export function checkNotPast(head: Pick<Head, "revision">, space: string, revision: number, field: string): void {
  if (revision <= head.revision) return;
  const found = `revision ${revision} is past the head of ${space}, whose latest revision is ${head.revision}`;
  throw new AnnalistError("invalid", `${field}: ${found}`);
}

/** The part of a query that selects what a snapshot shows. */
export type View = Pick<RowQuery, "revision" | "moment">;

export function viewOf(snapshot: Snapshot, validAt?: string): Required<View> {
  return { revision: snapshot.revision, moment: momentOf(snapshot, validAt) };
}

/** Recorded time never goes back, so the log can be bisected. A commit has one time, so the result ends one. */
async function revisionAt(log: EventLog, space: string, head: Head, time: number): Promise<number> {
  if (millis(head.recordedAt) <= time) return head.revision;
  return lastWhere(log, space, head.revision, ({ recordedAt }) => millis(recordedAt) <= time);
}
