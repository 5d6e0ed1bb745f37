import {
  isVisible,
  label,
  type Memory,
  type Moment,
  matcher,
  millis,
  present,
  type Request,
  showsEarly,
  spanOf,
  type Version,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import { AnswerSize } from "./answer-size.ts";
import { paging, placeInSpace } from "./cursor.ts";
import { scan } from "./memories.ts";
import { eachVersion } from "./rows.ts";
import { type Handler, type ReadContext, snapshotOf, viewOf } from "./snapshot.ts";

/** To choose between filters, their memories are counted up to this many. */
const COUNTED = 1_000;

export const list: Handler<"list"> = async (context, space, request) => {
  const { asOf, validAt, limit, cursor, order, status, ...filter } = request;
  const { from, cursorAt } = paging(placeInSpace, cursor, { list: space, filter, validAt, order, status });
  const snapshot = await snapshotOf(context, space, from?.snapshot ?? asOf);
  const matches = matcher(filter);

  const { revision, moment } = viewOf(snapshot, validAt);
  const labels = await narrowestLabels(context, space, revision, request);
  const query = {
    revision,
    moment: [status ?? "active"].flat().every((it) => it === "active") ? moment : undefined,
    labels,
    order,
  };
  const memories: Memory[] = [];
  const size = new AnswerSize();
  let after = from?.after;
  for await (const rows of scan(context, space, { ...query, after, limit: limit + 1 })) {
    for await (const version of eachVersion(context, space, rows)) {
      const memory = present(space, version, millis(snapshot.at));
      if (!matches(memory, millis(memory.validFrom)) || !hasStatus(version, memory, moment, status)) continue;
      if (memories.length === limit || !size.fits(memory))
        return { memories, cursor: cursorAt({ snapshot, after }), snapshot };
      memories.push(memory);
      after = version.created;
    }
  }
  return { memories, snapshot };
};

/** Of the filters that have an index, the labels of the one that the fewest memories pass. */
async function narrowestLabels(
  { memories }: ReadContext,
  space: string,
  revision: number,
  { session, tags = [], kind, status = "all" }: Request<"list">,
): Promise<string[] | undefined> {
  const statuses = [status].flat();
  const choices = [
    ...(session === undefined ? [] : [[label.session(session)]]),
    ...tags.map((tag) => [label.tag(tag)]),
    ...(statuses.every((it) => it === "forgotten" || it === "superseded") ? [statuses.map(label.status)] : []),
    ...(kind === undefined ? [] : [[kind].flat().map(label.kind)]),
  ].map((names) => [...new Set(names)].map((name) => hashLabel(space, name)));
  if (choices.length < 2) return choices[0];

  const sizes: number[] = [];
  for (const labels of choices) {
    const counts = await Promise.all(
      labels.map((it) => memories.count(space, { revision, labels: [it], limit: COUNTED })),
    );
    sizes.push(counts.reduce((sum, count) => sum + count, 0));
  }
  return choices[sizes.indexOf(Math.min(...sizes))];
}

/** An active memory is listed only while it holds. With a `validAt`, that goes for every status. */
function hasStatus(
  { standing, content }: Version,
  { status }: Memory,
  moment: Moment,
  wanted: Request<"list">["status"] = "all",
): boolean {
  const span = spanOf(standing);
  if (moment.validAt !== undefined && !(span.from <= moment.validAt && moment.validAt < span.to)) return false;
  if (wanted === "all") return true;
  return [wanted].flat().includes(status) && (status !== "active" || isVisible(span, showsEarly(content), moment));
}
