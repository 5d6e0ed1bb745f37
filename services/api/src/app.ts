import { AnnalistError, isWrite, operations, pathOf, storeOperations } from "@annalist/core";
import { Access, type Engine, type Upstream } from "@annalist/library/internal";
import { answerMcp } from "@annalist/mcp";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import { RateLimiterMemory, type RateLimiterRes } from "rate-limiter-flexible";
import { consoleFiles } from "./console.ts";
import type { Env } from "./env.ts";
import { sendFeed, sendStoreFeed } from "./feeds.ts";
import { mem0Routes } from "./mem0/routes.ts";
import { openAiErrors, openAiRoutes } from "./openai/routes.ts";
import { openApi } from "./openapi.ts";
import { refuse } from "./problems.ts";
import { bodyOf, inputOf, jsonOf, queryOf, spaceOf, transferOptionsOf } from "./requests.ts";
import { requestSpan } from "./spans.ts";
import { sendExport } from "./streams.ts";
import { type Log, telemetry } from "./telemetry.ts";

export interface AppSettings {
  version: string;
  /** Requests a second for each token, and for each address that sends no valid one. */
  rateLimit: number;
  maxImportBytes: number;
  log: Log;
  upstream?: Upstream;
}

/** What one token may have open at once. Each holds a page of events or a spooled file. */
export const FEEDS = 200;
export const TRANSFERS = 4;

/** For where it is the caller's file that may be damaged, and not the server's store. */
function refuseFile(c: Context<Env>, error: unknown): Response {
  return refuse(c, error, error instanceof AnnalistError && error.code === "corrupt" ? 422 : undefined);
}

/** Sends an operation's result straight to Node, since a `Response` would put it through a web stream first. */
function answer(c: Context<Env>, result: object): Response {
  const json = JSON.stringify(result);
  c.env.outgoing.setHeader("content-type", "application/json").end(json);
  return RESPONSE_ALREADY_SENT;
}

export function createApp(engine: Engine, settings: AppSettings, stopping: AbortSignal): Hono<Env> {
  const { version, rateLimit, maxImportBytes } = settings;
  const app = new Hono<Env>();
  const { tokens } = engine;
  const { observe, metrics, contentType } = telemetry(engine, settings.log);
  const description = openApi(version);
  const limiter = new RateLimiterMemory({ points: rateLimit, duration: 1 });
  const slowDown = (c: Context<Env>, limit: string): Response =>
    refuse(c, new AnnalistError("unavailable", `over the limit of ${limit}; try again shortly`), 429, {
      "retry-after": "1",
    });

  const atMost = (limit: number, what: string): MiddlewareHandler<Env> => {
    const open = new Map<string, number>();
    return async (c, next) => {
      if (c.req.method === "HEAD") return refuse(c, new AnnalistError("invalid", "use GET"), 405, { allow: "GET" });
      const { account } = c.var;
      const count = (change: number): number => open.set(account, (open.get(account) ?? 0) + change).get(account) ?? 0;
      try {
        return count(1) > limit ? slowDown(c, `${limit} ${what} at once`) : await next();
      } finally {
        count(-1);
      }
    };
  };
  const feed = atMost(FEEDS, "feeds");
  const transfer = atMost(TRANSFERS, "exports and imports");

  app.onError((error, c) => refuse(c, error));
  app.notFound((c) => refuse(c, new AnnalistError("not_found", "no such route or method; /openapi.json lists them")));
  app.use(observe);

  app.route("/", consoleFiles());
  app.get("/healthz", (c) => c.json({ ok: true }));
  app.get("/openapi.json", (c) => c.json(description));
  app.get("/readyz", async (c) => {
    const answers = await engine.probe().then(
      () => true,
      () => false,
    );
    if (stopping.aborted || !answers) {
      throw new AnnalistError("unavailable", "the server is stopping, or its store does not answer or has no room");
    }
    return c.json({ ok: true });
  });

  // Every route from here on has a span, and needs a token.
  app.use(requestSpan);
  app.use("/openai/*", openAiErrors);
  app.use(async (c, next) => {
    const token = c.req.header("authorization")?.match(/^(?:Bearer|Token) +(\S+)$/i)?.[1];
    const caller = await tokens.authenticate(token).catch((error: Error) => error);
    const account = caller instanceof Error ? `address ${c.env.incoming.socket.remoteAddress}` : caller.account;
    const { consumedPoints } = await limiter.consume(account).catch((exceeded: RateLimiterRes) => exceeded);
    if (!(caller instanceof Error)) c.set("access", new Access(engine, caller.grant));
    if (consumedPoints > rateLimit) return slowDown(c, `${rateLimit} requests a second`);
    if (caller instanceof Error) throw caller;
    c.set("account", account);
    c.set("recheck", () => tokens.authenticate(token));
    c.env.outgoing.setHeader("cache-control", "no-store");
    return next();
  });

  for (const name of Object.keys(operations) as (keyof typeof operations)[]) {
    app.post(pathOf(name, ":space"), async (c) =>
      answer(
        c,
        await c.var.access.call(name, spaceOf(c), (await inputOf(c, isWrite(operations[name].input))) as never),
      ),
    );
  }
  for (const name of Object.keys(storeOperations) as (keyof typeof storeOperations)[]) {
    app.post(pathOf(name), async (c) => {
      const sent = c.var.access.callStore(name, (await inputOf(c, false)) as never).then((it) => answer(c, it));
      // Damage to the store is in a verification's result, so an error is about the attestation.
      return name === "verify" ? sent.catch((error) => refuseFile(c, error)) : sent;
    });
  }

  app.get(pathOf("whoami"), (c) => c.json(c.var.access.grant));
  app.get(pathOf("events", ":space"), feed, (c) => sendFeed(c, stopping));
  app.get(pathOf("events"), feed, (c) => sendStoreFeed(c, stopping));
  app.get(pathOf("export"), transfer, sendExport);

  app.post(pathOf("import"), transfer, async (c) => {
    try {
      return c.json(await c.var.access.import(bodyOf(c, maxImportBytes), transferOptionsOf(c)));
    } catch (error) {
      return refuseFile(c, error);
    }
  });

  app.post(pathOf("mcp"), async (c) =>
    answerMcp({ access: c.var.access, spaces: [queryOf(c).space ?? []].flat(), version }, c.req.raw, await jsonOf(c)),
  );
  // The protocol's way of saying that this server keeps no session and sends nothing unasked.
  app.on(["GET", "DELETE"], pathOf("mcp"), (c) =>
    refuse(c, new AnnalistError("invalid", "use POST"), 405, { allow: "POST" }),
  );

  app.route("/openai/v1", openAiRoutes(settings.upstream, settings.log));
  app.route("/mem0", mem0Routes(engine.context.chat !== undefined));

  app.get("/metrics", async (c) => {
    if (c.var.access.grant.prefixes !== "all") {
      throw new AnnalistError("forbidden", "metrics need a token that covers all spaces");
    }
    return c.body(await metrics(), 200, { "content-type": contentType });
  });
  return app;
}
