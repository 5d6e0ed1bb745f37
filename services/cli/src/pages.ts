import type { Invocation } from "./command.ts";
import { print } from "./terminal.ts";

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
