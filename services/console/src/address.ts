import { useEffect, useReducer } from "preact/hooks";

/** All that decides what the page shows. It is the URL's fragment, which no server or proxy sees. */
export type Address = Partial<
  Record<"space" | "view" | "id" | "query" | "kind" | "from" | "asOf" | "validAt", string | undefined>
>;

/** Browsers refuse a page that rewrites its URL at the pace of a drag. */
const SETTLE_MS = 200;

const read = (): Address => Object.fromEntries([...new URLSearchParams(location.hash.slice(1))].filter(([, it]) => it));

let address = read();
let pending: ReturnType<typeof setTimeout> | undefined;
let changed = (): void => {};

addEventListener("hashchange", () => {
  clearTimeout(pending);
  address = read();
  changed();
});

/** For the root component alone. */
export function useAddress(): Address {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useEffect(() => {
    changed = redraw;
    redraw();
  }, []);
  return address;
}

export function hrefOf(to: Address): string {
  const given = Object.entries(to).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `#${new URLSearchParams(given).toString().replaceAll("%3A", ":")}`;
}

/** A link to another view of the same space, at the same point in time. */
export function linkTo(to: Address): string {
  const { space, asOf, validAt } = address;
  return hrefOf({ space, asOf, validAt, ...to });
}

/** Changes the view in place, with no new step for the Back button. */
export function amend(change: Address): void {
  address = { ...address, ...change };
  clearTimeout(pending);
  pending = setTimeout(() => history.replaceState(null, "", hrefOf(address)), SETTLE_MS);
  changed();
}
