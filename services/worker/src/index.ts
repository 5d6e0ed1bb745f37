export { serveHealth } from "./health.ts";
export { startWorker, type Worker } from "./worker.ts";
