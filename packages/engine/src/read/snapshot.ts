import {
  AnnalistError,
  iso,
  type Moment,
  millis,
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
import { eventAt, lastWhere } from "../log/read.ts";
import { type EventLog, type Head, ORIGIN, type Ports, type ReadModels, type RowQuery } from "../ports/index.ts";
import type { ProjectionRunner } from "../projections/runner.ts";
import type { SpaceFilter } from "../spaces.ts";

/** What every read is given. */
export interface ReadContext
  extends ReadModels,
    Pick<Ports, "log" | "keys" | "embedder" | "reranker" | "countTokens" | "bookmarks" | "clock" | "progress"> {
  projections: ProjectionRunner;
  sharedEmbedder?: SharedEmbedder;
  /** How long a read waits for the search index and the embedder before it answers without them. */
  waitMs: number;
  closing: AbortSignal;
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
  return { revision: each[0]?.revision ?? 0, at, spaces: each.map(({ space, revision }) => ({ space, revision })) };
}

export async function locate(
  { log, clock }: ReadContext,
  space: string,
  head: Head,
  asOf: Point | undefined,
  field = "asOf",
): Promise<Snapshot> {
  if (asOf === undefined) return { revision: head.revision, at: iso(Math.max(clock(), millis(head.recordedAt))) };
  if (typeof asOf === "string") {
    return { revision: await revisionAt(log, space, head, millis(asOf)), at: iso(millis(asOf)) };
  }

  const revision = typeof asOf === "number" ? asOf : revisionIn(asOf, space, field);
  checkNotPast(head, space, revision, field);
  const { commit, recordedAt } = revision === 0 ? { ...ORIGIN, commit: 0 } : await eventAt(log, space, revision);
  return { revision: commit, at: typeof asOf === "number" ? recordedAt : asOf.at };
}

export function checkNotPast(head: Pick<Head, "revision">, space: string, revision: number, field: string): void {
  if (revision <= head.revision) return;
  const found = `revision ${revision} is past the head of ${space}, whose latest revision is ${head.revision}`;
  throw new AnnalistError("invalid", `${field}: ${found}`);
}

export function momentOf({ at }: Snapshot, validAt?: string): Moment {
  return { at: millis(at), validAt: validAt === undefined ? undefined : millis(validAt) };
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
