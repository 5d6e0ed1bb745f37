import { print } from "./terminal.ts";

interface Listing<Page> {
  /** The field that has a page's items. */
  items: NoInfer<keyof Page & string>;
  read(cursor?: string): Promise<Page>;
  view(page: Page): string[];
  ifEmpty: string;
}

/** Prints a listing a page at a time, so that one of any size fits. The JSON is still one object. */
export async function printEveryPage<Page extends { cursor?: string; snapshot: object }>(
  json: boolean,
  { items, read, view, ifEmpty }: Listing<Page>,
): Promise<void> {
  let page = await read();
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
