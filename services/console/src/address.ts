import type { Snapshot } from "@annalist/client";
import { shared } from "./shared.ts";

type Place = "space" | "prefix" | "view" | "id" | "memory";
type Moment = "asOf" | "validAt";
type Filter = "query" | "kind" | "status" | "from" | "name" | "actor" | "type" | "request" | "since" | "until";

/** All that decides what the page shows. It is the URL's fragment, which no server or proxy sees. */
export type Address = Partial<Record<Place | Moment | Filter, string | undefined>>;

/** Browsers refuse a page that rewrites its URL at the pace of a drag. */
const SETTLE_MS = 200;

const withoutBlanks = (entries: Iterable<[string, string | undefined]>): Record<string, string> =>
  Object.fromEntries([...entries].filter((entry): entry is [string, string] => Boolean(entry[1])));
const read = (): Address => withoutBlanks(new URLSearchParams(location.hash.slice(1)));

const address = shared(read());
let pending: ReturnType<typeof setTimeout> | undefined;

function save(): void {
  clearTimeout(pending);
  if (pending) history.replaceState(history.state, "", hrefOf(address.get()));
  pending = undefined;
}

// Before a link is followed, so that Back returns to the view as it was left.
addEventListener("click", save, { capture: true });
addEventListener("hashchange", () => {
  clearTimeout(pending);
  pending = undefined;
  address.set(read());
});

export const useAddress = address.use;
export const currentAddress = address.get;

export function hrefOf(to: Address): string {
  return `#${new URLSearchParams(withoutBlanks(Object.entries(to))).toString().replaceAll("%3A", ":")}`;
}

/** A link to another view. Unless it leads to another space, the moment and the filters stay. */
export function linkTo(to: Address): string {
  const { view, id, memory, ...kept } = address.get();
  return hrefOf((to.space ?? kept.space) === kept.space ? { ...kept, ...to } : to);
}

/** A link to this view with something changed. Unlike `amend`, it gives the Back button a step. */
export function linkHere(change: Address): string {
  return hrefOf({ ...address.get(), ...change });
}

/** Changes the view in place, with no new step for the Back button. An empty value removes its field. */
export function amend(change: Address): void {
  address.set(withoutBlanks(Object.entries({ ...address.get(), ...change })));
  clearTimeout(pending);
  pending = setTimeout(save, SETTLE_MS);
}

/** A snapshot as an address has it. A revision alone would lose the clock, on which validity and expiry depend. */
export function asOfFor({ revision, at }: Snapshot): string {
  return `${revision}@${at}`;
}

export function pointOf({ asOf }: Address): Snapshot | string | undefined {
  const [, revision, at] = asOf?.match(/^(\d+)@(.+)$/) ?? [];
  return at ? { revision: Number(revision), at } : asOf;
}
