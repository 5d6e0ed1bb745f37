import type { Engine } from "@annalist/library/internal";
import type { MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Env } from "./env.ts";

// Nothing that a caller wrote is logged or counted: no body, query, space name, token or error message.

export type Log = (entry: { level: "info" | "warn" | "error"; message: string; [field: string]: unknown }) => void;

export function jsonLog(stream: NodeJS.WritableStream): Log {
  // Losing the log's reader is no reason to stop serving.
  stream.on("error", () => {});
  return (entry) => stream.write(`${JSON.stringify({ time: new Date().toISOString(), ...entry })}\n`);
}

export interface Telemetry {
  /** Logs and counts each request. */
  observe: MiddlewareHandler<Env>;
  contentType: string;
  metrics(): Promise<string>;
}

export function telemetry(engine: Engine, log: Log): Telemetry {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const requests = new Counter({
    name: "annalist_requests_total",
    help: "HTTP requests.",
    labelNames: ["route", "status"],
    registers,
  });
  const durations = new Histogram({
    name: "annalist_request_seconds",
    help: "Time to answer.",
    labelNames: ["route"],
    registers,
  });
  const appends = new Counter({
    name: "annalist_appends_total",
    help: "Appends to the log by this process.",
    registers,
  });
  const events = new Counter({ name: "annalist_events_appended_total", help: "Events in those appends.", registers });
  const lag = new Gauge({
    name: "annalist_projector_lag",
    help: "Events or embeddings waiting, over all spaces.",
    labelNames: ["projector"],
    registers,
  });
  engine.onAppend = (count) => {
    appends.inc();
    events.inc(count);
  };

  return {
    contentType: registry.contentType,

    async observe(c, next) {
      const start = performance.now();
      await next();
      const ms = performance.now() - start;
      const route = matchedRoutes(c).find(({ method }) => method !== "ALL")?.path ?? "other";
      const { status } = c.res;
      requests.inc({ route, status });
      durations.observe({ route }, ms / 1000);
      const { failure, access } = c.var;
      const level = status >= 500 || failure?.stack ? "error" : "info";
      log({
        level,
        message: "request",
        method: c.req.method,
        route,
        status,
        ms: Math.round(ms),
        caller: access?.grant.name,
        ...failure,
      });
    },

    async metrics() {
      const { spaces } = await engine.callStore("status", {});
      for (const projector of ["memories", "search", "embeddings"] as const) {
        lag.set(
          { projector },
          spaces.reduce((sum, space) => sum + space[projector].lag, 0),
        );
      }
      return registry.metrics();
    },
  };
}
