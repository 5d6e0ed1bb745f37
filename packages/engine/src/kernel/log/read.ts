import { AnnalistError, type ClearEvent, inRuns, type MemoryEvent, splitRuns } from "@annalist/core";
import { yieldIfDue } from "../async/time-slice.ts";
import {
  type ChainPosition,
  type EventLog,
  type Head,
  type KeyStore,
  ORIGIN,
  type SealedEvent,
  type Storage,
} from "../ports/index.ts";
import { Chain, damaged } from "./chain.ts";
import { Keyring } from "./seal.ts";
import type { Stream } from "./stream.ts";

// The only way to a space's stored events. Each passes `Chain.check` before it leaves this file.

const PAGE = 500;
const READS_AT_ONCE = 32;
/** How much is read before it is handed on. The keys for it are fetched together. */
const HELD_BYTES = 4 * 2 ** 20;

/** An event with its content, and the sealed bytes that this came from. */
export type OpenedEvent = MemoryEvent & { sealed: Uint8Array };

/** An event as it is stored, and the chain that is to check it. */
type Unchecked = SealedEvent & { chain: Chain };

type Source = Pick<Storage, "log" | "keys">;

export function readHead(log: EventLog, space: Stream): Promise<Head> {
  return log.head(space.id).catch(naming(space));
}

/** The events that follow a chain, up to `until`, which is Infinity for all there are. */
export async function* readEvents({ log, keys }: Source, chain: Chain, until: number): AsyncGenerator<OpenedEvent[]> {
  for await (const page of readPages(log, chain.space, chain.last.revision, until)) {
    const keyring = await keyringFor(keys, chain.space, page);
    const events: OpenedEvent[] = [];
    try {
      for (const event of page) events.push(await open(chain, keyring, event));
    } finally {
      // Those before a damaged one are still given.
      yield events;
    }
  }
}

/** The same, in pages of whole commits. */
export async function* readCommits(source: Source, chain: Chain, until: number): AsyncGenerator<OpenedEvent[]> {
  const held: OpenedEvent[] = [];
  for await (const page of readEvents(source, chain, until)) {
    held.push(...page);
    const whole = held.findLastIndex(({ commit, revision }) => commit === revision) + 1;
    if (whole > 0) yield held.splice(0, whole);
  }
  chain.finish();
}

/** The clear parts of the events after `after` and up to `until`. It needs no key. */
export async function* readClear(
  log: EventLog,
  space: Stream,
  after: number,
  until: number,
): AsyncGenerator<ClearEvent[]> {
  const chain = new Chain(space, { revision: after });
  for await (const page of readPages(log, space, after, until)) yield page.map((event) => clearOf(chain, event));
}

/** Events here and there. A link to an event that is not among them is left to replay, which has checked it. */
export async function eventsAt(source: Source, space: Stream, revisions: number[]): Promise<OpenedEvent[]> {
  const events: OpenedEvent[] = [];
  for await (const event of eachEventAt(source, space, revisions)) events.push(event);
  return events;
}

/** The same, one at a time, for a reader that keeps little of each. */
export async function* eachEventAt(
  { log, keys }: Source,
  space: Stream,
  revisions: number[],
): AsyncGenerator<OpenedEvent> {
  for await (const found of readScattered(log, space, revisions)) {
    const keyring = await keyringFor(keys, space, found);
    for (const event of found) yield await open(event.chain, keyring, event);
  }
}

export async function clearEventsAt(log: EventLog, space: Stream, revisions: number[]): Promise<ClearEvent[]> {
  const events: ClearEvent[] = [];
  for await (const found of readScattered(log, space, revisions)) {
    for (const event of found) events.push(clearOf(event.chain, event));
  }
  return events;
}

export async function eventAt(log: EventLog, space: Stream, revision: number): Promise<ClearEvent> {
  return (await clearEventsAt(log, space, [revision]))[0] as ClearEvent;
}

export async function chainPositionAt(log: EventLog, space: Stream, revision: number): Promise<ChainPosition> {
  return { revision, hash: (revision === 0 ? ORIGIN : await eventAt(log, space, revision)).hash };
}

/** Bisects the log for the last event before `end` that passes a test, or 0. Once one fails, all later ones must. */
export async function lastWhere(
  log: EventLog,
  space: Stream,
  end: number,
  passes: (event: ClearEvent) => boolean,
): Promise<number> {
  let low = 0;
  for (let high = end; high - low > 1; ) {
    const middle = Math.floor((low + high) / 2);
    if (passes(await eventAt(log, space, middle))) low = middle;
    else high = middle;
  }
  return low;
}

async function open(chain: Chain, keyring: Keyring, { clear, sealed }: SealedEvent): Promise<OpenedEvent> {
  await yieldIfDue();
  // Keys that turn up are older than the repair that gave them up, whose own event seals only a reason.
  const isKeyless = clear.type === "lost" && !keyring.has(clear.id);
  const payload = chain.check(clear, () => (isKeyless ? null : keyring.payload(clear.id, sealed)));
  return Object.assign(chain.space.show(clear), { payload, sealed });
}

function clearOf(chain: Chain, { clear }: SealedEvent): ClearEvent {
  chain.check(clear);
  return chain.space.show(clear);
}

function keyringFor(keys: KeyStore, space: Stream, events: SealedEvent[]): Promise<Keyring> {
  // A damaged event may have anything for an id, and must still reach the check that names it.
  const ids = events.map(({ clear }) => String(clear.id));
  return Keyring.fetch(keys, space, ids);
}

/** Revisions that follow one another are read together, and share a chain. It holds one page of each run at a time. */
async function* readScattered(log: EventLog, space: Stream, revisions: number[]): AsyncGenerator<Unchecked[]> {
  const startRun = async (run: [number, ...number[]]) => {
    const after = run[0] - 1;
    const pages = readPages(log, space, after, after + run.length);
    return { chain: new Chain(space, { revision: after }), pages, first: await pages.next() };
  };
  const runs = splitRuns(revisions, (revision, previous) => revision === previous + 1);
  let found: Unchecked[] = [];
  let bytes = 0;
  for (const some of inRuns(runs, READS_AT_ONCE)) {
    for (const { chain, pages, first } of await Promise.all(some.map(startRun))) {
      for (let page = first; !page.done; page = await pages.next()) {
        for (const { clear, sealed } of page.value) {
          found.push({ clear, sealed, chain });
          bytes += sealed.length;
        }
        if (bytes < HELD_BYTES) continue;
        yield found;
        [found, bytes] = [[], 0];
      }
    }
  }
  if (found.length > 0) yield found;
}

async function* readPages(log: EventLog, space: Stream, after: number, until: number): AsyncGenerator<SealedEvent[]> {
  for (let read = after; read < until; ) {
    const page = await log.read(space.id, read, Math.min(PAGE, until - read)).catch(naming(space));
    if (page.length === 0 && until === Infinity) return;
    if (page.length === 0) throw damaged(space, read + 1, "is missing");
    if (!space.secret && page.some(({ clear }) => clear.names)) await space.learnSecret();
    read += page.length;
    yield page;
  }
}

/** The log reports damage under a stream's id, which tells its reader little. */
function naming({ id, name }: Stream): (error: unknown) => never {
  return (cause) => {
    if (!(cause instanceof AnnalistError) || cause.code !== "corrupt" || !cause.message.includes(id)) throw cause;
    throw new AnnalistError("corrupt", `${name}: ${cause.message.replace(`${id}: `, "")}`, { cause });
  };
}
