import type { Output } from "@annalist/core";
import type { Invocation } from "./command.ts";
import { note, print } from "./terminal.ts";
import { diffLines, TRUNCATED } from "./views.ts";

interface Listing<Page> {
  /** The field that has a page's items. */
  items: NoInfer<keyof Page & string>;
  read(cursor?: string): Promise<Page>;
  view(page: Page): string[];
  ifEmpty: string;
}

/**
 * With --limit, prints one page and the cursor for the next. Otherwise it prints all that follows any --cursor, a page
 * at a time, so that a listing of any size fits. The JSON is still one object.
 */
export async function printPages<Page extends { cursor?: string; snapshot: object }>(
  { flags, json, show }: Invocation,
  { items, read, view, ifEmpty }: Listing<Page>,
): Promise<void> {
  let page = await read(flags.cursor);
  if (flags.limit !== undefined) return show(page, view, ifEmpty);
  let printed = 0;
  if (json) await print(`{"${items}":[`);
  for (; ; page = await read(page.cursor)) {
    const found = page[items] as unknown[];
    const comma = printed > 0 ? "," : "";
    if (found.length > 0) await print(...(json ? [comma + JSON.stringify(found).slice(1, -1)] : view(page)));
    printed += found.length;
    if (!page.cursor) break;
  }
  if (json) await print(`],"snapshot":${JSON.stringify(page.snapshot)}}`);
  else if (printed === 0) await print(ifEmpty);
}

type Difference = Output<"diff">;
const NO_DIFFERENCE = { removed: [], changed: [], added: [], hidden: [] };

/**
 * The same for a diff. Its pages run from the newest memory back and each has some of every list, but it is printed
 * list by list from the oldest. So a long one is read once to find its pages, and then again.
 */
export async function printDifference(
  { flags, json, show }: Invocation,
  read: (page: { cursor?: string; from?: Difference["from"]; to?: Difference["to"] }) => Promise<Difference>,
): Promise<void> {
  let page = await read({ cursor: flags.cursor });
  if (flags.limit !== undefined || !page.cursor) {
    if (page.truncated) note(TRUNCATED);
    return show(page, diffLines, "No difference.");
  }
  const { from, to, states } = page;
  const lists = (Object.keys(NO_DIFFERENCE) as (keyof typeof NO_DIFFERENCE)[]).filter((name) => page[name]);
  const cursors = new Map(lists.map((name) => [name, [] as (string | undefined)[]]));
  for (let cursor: string | undefined = flags.cursor; ; page = await read({ cursor })) {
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
