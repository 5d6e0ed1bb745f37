import {
  endOfDay,
  isVisible,
  label,
  type Memory,
  type Moment,
  matcher,
  millis,
  type Request,
  showsEarly,
  spanOf,
  startOfDay,
  type Version,
} from "@annalist/core";
import { type Handler, type Placed, type Query, type Reader, type Row, readPage, zoneOf } from "../../kernel/index.ts";

/** To choose between filters, their memories are counted up to this many. */
const COUNTED = 1_000;

export const list: Handler<"list"> = async (context, space, request) => {
  const { asOf, validAt, limit, cursor, endedOn, order, status, ...filter } = request;
  const matches = matcher(filter);
  async function* listed(reader: Reader, after?: number): AsyncGenerator<Placed<Memory>> {
    const labels = await narrowestLabels(reader, request);
    const moment = [status ?? "active"].flat().every((it) => it === "active") ? reader.moment : undefined;
    const query = { labels, order, after, limit: limit + 1 };
    for await (const version of endedOn ? endedIn(reader, query, endedOn) : reader.select({ ...query, moment })) {
      const memory = reader.present(version);
      if (!matches(memory, millis(memory.validFrom)) || !hasStatus(version, memory, reader.moment, status)) continue;
      yield [version.created, memory];
    }
  }
  const asked = { list: space.name, filter, validAt, endedOn, order, status };
  const { items, ...page } = await readPage(context, space, request, asked, listed);
  return { memories: items, ...page };
};

/** What a read of a day's end misses, though it was true for part of that day. */
async function* endedIn(reader: Reader, query: Query, day: string): AsyncGenerator<Version> {
  const zone = await zoneOf(reader);
  const [first, last] = [millis(startOfDay(day, zone)), millis(endOfDay(day, zone))];
  const ended = ({ standing }: Row): boolean => {
    const { from, to, expires } = spanOf(standing);
    return Math.max(from, first) < to && to <= last && expires > reader.moment.at;
  };
  for await (const rows of reader.scan(query)) yield* reader.each(rows.filter(ended));
}

/** Of the filters that have an index, the labels of the one that the fewest memories pass. */
async function narrowestLabels(reader: Reader, request: Request<"list">): Promise<string[] | undefined> {
  const { session, tags = [], kind, status = "all" } = request;
  const statuses = [status].flat();
  const choices = [
    ...(session === undefined ? [] : [[label.session(session)]]),
    ...tags.map((tag) => [label.tag(tag)]),
    ...(statuses.every((it) => it === "forgotten" || it === "superseded") ? [statuses.map(label.status)] : []),
    ...(kind === undefined ? [] : [[kind].flat().map(label.kind)]),
  ].map((labels) => [...new Set(labels)]);
  if (choices.length < 2) return choices[0];

  const sizes: number[] = [];
  for (const labels of choices) {
    const counts = await Promise.all(labels.map((it) => reader.count({ labels: [it], limit: COUNTED })));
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
