import { endOfDay, isDate, type Point, startOfDay } from "@annalist/core";
import { headsOf, jointSnapshotOf, type ReadContext, revisionsIn } from "./snapshot.ts";
import { zoneOf } from "./zone.ts";

interface Dated {
  asOf?: Point;
  validAt?: string;
  from?: unknown;
  to?: unknown;
}

/** In these operations `from` and `to` are points in the log, as `asOf` is, and `locate` reads those. */
const BETWEEN_POINTS = ["diff", "rollback"];

/** A read's request, with a time in place of each bare date: the day's end for `validAt`, and its start in a filter. */
export async function withTimes<Request extends object>(
  context: ReadContext,
  operation: string,
  spaces: string[],
  request: Request,
): Promise<Request> {
  const { asOf, validAt, from, to }: Dated = request;
  const bounds = BETWEEN_POINTS.includes(operation) ? [] : Object.entries({ from, to });
  if (!isDate(validAt) && !bounds.some(([, time]) => isDate(time))) return request;
  const snapshot = await jointSnapshotOf(context, await headsOf(context, spaces), asOf);
  const zone = await zoneOf(context, revisionsIn(snapshot, spaces));
  const starts = bounds.flatMap(([field, time]) => (isDate(time) ? [[field, startOfDay(time, zone)]] : []));
  return { ...request, ...Object.fromEntries(starts), ...(isDate(validAt) && { validAt: endOfDay(validAt, zone) }) };
}
