export { startServer } from "./server.ts";
export { jsonLog } from "./telemetry.ts";
