import type { Progress } from "@annalist/engine";

const WIDTH = 24;
const REDRAW_MS = 100;
/** Work that ends sooner than this shows nothing. */
const QUIET_MS = 300;

/** Draws progress on a terminal. Anywhere else, such as in a log, it prints one line for each slow task. */
export function progressBar(stream: NodeJS.WriteStream): (progress: Progress) => void {
  const tasks = new Map<string, { due: number; shown: boolean }>();
  return ({ task, done, total }) => {
    const now = performance.now();
    const state = tasks.get(task) ?? { due: now + QUIET_MS, shown: false };
    tasks.set(task, state);
    if (done >= total) {
      if (state.shown && stream.isTTY) stream.write("\r\x1b[K");
      tasks.delete(task);
    } else if (now >= state.due) {
      const bar = "█".repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH, "░");
      const line = `${bar} ${Math.floor((100 * done) / total)}% ${task}`.slice(0, (stream.columns || 80) - 1);
      if (stream.isTTY) stream.write(`\r\x1b[K${line}\r`);
      else if (!state.shown) stream.write(`${task}...\n`);
      tasks.set(task, { due: now + REDRAW_MS, shown: true });
    }
  };
}
