import { setImmediate as yieldToEventLoop } from "node:timers/promises";

/** How long work may run before other requests get a turn. */
const SLICE_MS = 4;

let sliceStart: number | undefined;
/** Those who have yielded go on one at a time, so that however many they are, new requests come between them. */
let line: Promise<void> = Promise.resolve();

function endSlice(): void {
  sliceStart = undefined;
}

/**
 * Lets other work run if the caller has held the event loop for a whole slice. Await it in any loop that grows with
 * the data: to await a promise that is already settled gives no other request a turn.
 */
export function yieldIfDue(): Promise<void> | undefined {
  const now = performance.now();
  if (sliceStart === undefined) {
    sliceStart = now;
    // A tick comes only once this chain of promises has really had to wait.
    process.nextTick(endSlice);
  }
  if (now - sliceStart <= SLICE_MS) return undefined;
  line = line.then(() => yieldToEventLoop());
  return line;
}
