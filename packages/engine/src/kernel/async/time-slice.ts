import { setImmediate as yieldToEventLoop } from "node:timers/promises";

/** How long work may run before other requests get a turn. */
const SLICE_MS = 4;

/** The work that is running: when it took the event loop, and whether it had yielded before. */
let slice: { start: number; isResumed: boolean } | undefined;

/**
 * Those who have yielded go on one at a time, so that however many they are, new requests come between them. Work that
 * yields for the first time may be nearly done, so it has a line of its own, and the two lines take turns.
 */
const lines = { first: [] as (() => void)[], again: [] as (() => void)[] };
let isServing = false;

/**
 * Lets other work run if the caller has held the event loop for a whole slice. Await it in any loop that grows with
 * the data: to await a promise that is already settled gives no other request a turn.
 */
export function yieldIfDue(): Promise<void> | undefined {
  if (!slice) return startSlice(false);
  if (performance.now() - slice.start <= SLICE_MS) return undefined;
  const line = slice.isResumed ? lines.again : lines.first;
  if (!isServing) void serve();
  return new Promise((resume) => line.push(resume));
}

function startSlice(isResumed: boolean): undefined {
  slice = { start: performance.now(), isResumed };
  // A tick comes only once this chain of promises has really had to wait.
  process.nextTick(endSlice);
}

function endSlice(): void {
  slice = undefined;
}

async function serve(): Promise<void> {
  isServing = true;
  let [next, other] = [lines.first, lines.again];
  do {
    await yieldToEventLoop();
    startSlice(true);
    if (next.length > 0) [next, other] = [other, next];
    other.shift()?.();
  } while (next.length + other.length > 0);
  isServing = false;
}
