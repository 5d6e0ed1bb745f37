import { limits, type Output } from "@annalist/core";
import type { OptionValues } from "commander";
import { print } from "./terminal.ts";
import { diffLines } from "./views.ts";

// Without --limit, all that follows any --cursor is printed a page at a time, so that an answer of any size fits. The
// JSON is still one object. An answer that is only one page is returned instead, to be shown like any other result.

interface Request {
  input: OptionValues;
  json: boolean;
}

export async function printPages<Result>(
  { input, json }: Request,
  items: string,
  read: (input: OptionValues) => Promise<Result | undefined>,
  view: (page: Result) => string[],
): Promise<Result | undefined> {
  type Page = Result & Record<string, unknown[]> & { cursor?: string };
  const next = (cursor?: string): Promise<Page> => read({ limit: limits.batch, ...input, cursor }) as Promise<Page>;
  let page = await next(input.cursor);
  if (input.limit !== undefined || !page.cursor) return page;
  if (json) await print(`{"${items}":[`);
  for (let comma = ""; ; page = await next(page.cursor)) {
    if (page[items]?.length) {
      await print(...(json ? [comma + JSON.stringify(page[items]).slice(1, -1)] : view(page)));
      comma = ",";
    }
    if (!page.cursor) break;
  }
  if (json) await print(`],"snapshot":${JSON.stringify(page.snapshot)}}`);
}

type Difference = Output<"diff">;
const NO_DIFFERENCE = { removed: [], changed: [], added: [], hidden: [] };

/**
 * A diff's pages run from the newest memory back and each has some of every list, but it is printed list by list from
 * the oldest. So a long one is read once to find its pages, and then again.
 */
export async function printDifference({
  input,
  json,
  call,
}: Request & { call(input: OptionValues): Promise<Difference> }): Promise<Difference | undefined> {
  const read = (place: OptionValues): Promise<Difference> => call({ limit: limits.page, ...input, ...place });
  let page = await read({});
  if (input.limit !== undefined || !page.cursor) return page;
  const { from, to, states } = page;
  const lists = (Object.keys(NO_DIFFERENCE) as (keyof typeof NO_DIFFERENCE)[]).filter((name) => page[name]);
  const cursors = new Map(lists.map((name) => [name, [] as (string | undefined)[]]));
  for (let cursor: string | undefined = input.cursor; ; page = await read({ cursor })) {
    for (const [name, found] of cursors) if (page[name]?.length) found.unshift(cursor);
    Object.assign(states ?? {}, page.states);
    cursor = page.cursor;
    if (!cursor) break;
  }

  if (json) await print("{");
  for (const [name, found] of cursors) {
    if (json) await print(`"${name}":[`);
    let comma = "";
    for (const cursor of found) {
      page = await read({ cursor, from, to });
      const items = page[name] ?? [];
      if (items.length === 0) continue;
      if (json) await print(comma + JSON.stringify(items).slice(1, -1));
      else await print(...diffLines({ ...page, ...NO_DIFFERENCE, [name]: items }));
      comma = ",";
    }
    if (json) await print("],");
  }
  if (json) await print(JSON.stringify({ states, truncated: false, from, to }).slice(1));
}
