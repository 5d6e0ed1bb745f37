import { buffer } from "node:stream/consumers";
import { AnnalistError, authorize, type Problem } from "@annalist/core";
import { inModelSpan, type Upstream } from "@annalist/library/internal";
import { type Context, Hono, type MiddlewareHandler } from "hono";
import type { Env } from "../env.ts";
import { refuse } from "../problems.ts";
import { bodyOf } from "../requests.ts";
import type { Log } from "../telemetry.ts";
import { sessionOf, spaceOf, wantsMemory } from "./caller.ts";
import { chatRequestOf, withTextAhead } from "./chat-request.ts";
import { contextFor } from "./context.ts";
import { orWithout, reportLack } from "./degraded.ts";
import { exchangeOf } from "./exchange.ts";
import { relay } from "./relay.ts";
import { Reply } from "./reply.ts";
import { storeExchange } from "./store.ts";
import { ask, BadGateway } from "./upstream.ts";

/** Images come inline, so a request may be as large as OpenAI takes. */
export const MAX_BODY_BYTES = 50 * 2 ** 20;

/** The proxy. It offers nothing that the upstream keeps, such as files, since all callers are one account there. */
export function openAiRoutes(upstream: Upstream | undefined, log: Log): Hono<Env> {
  const app = new Hono<Env>();
  app.onError((error, c) => {
    // What proxies log for a caller who has left.
    if (c.req.raw.signal.aborted) return refuse(c, new AnnalistError("invalid", "the caller has left"), 499);
    return refuse(c, error, error instanceof BadGateway ? 502 : undefined);
  });
  if (!upstream) return app.all("*", notFound("this server has no upstream; set ANNALIST_UPSTREAM_URL"));

  const pass = async (c: Context<Env>, path: string, body?: Uint8Array): Promise<Response> =>
    relay(c, upstream, await ask(c, upstream, path, body));
  app.post("/chat/completions", (c) => complete(c, upstream, log));
  app.post("/embeddings", async (c) => pass(c, "/embeddings", await paidBodyOf(c)));
  app.get("/models", (c) => pass(c, "/models"));
  app.get("/models/:id{\\w.*}", (c) => {
    const id = c.req.param("id");
    // Some servers decode a path before they resolve it.
    if (id.includes("..")) throw new AnnalistError("not_found", "no model has that id");
    return pass(c, `/models/${encodeURIComponent(id)}`);
  });
  return app.all("*", notFound("the proxy has only POST /chat/completions, POST /embeddings and GET /models"));
}

const notFound = (message: string) => (c: Context<Env>) => refuse(c, new AnnalistError("not_found", message));

/** The body of a request that the operator pays for. */
function paidBodyOf(c: Context<Env>): Promise<Buffer> {
  authorize(c.var.access.grant, "write");
  return buffer(bodyOf(c, MAX_BODY_BYTES));
}

async function complete(c: Context<Env>, upstream: Upstream, log: Log): Promise<Response> {
  const { access } = c.var;
  const request = chatRequestOf(await paidBodyOf(c));
  const space = wantsMemory(c) ? spaceOf(c, request.user) : undefined;
  const exchange = exchangeOf(request.messages, c.req.header("authorization") ?? "", sessionOf(c));

  let body = request.json;
  if (space && exchange) {
    const reading = contextFor(access, space, exchange, upstream.contextTokens);
    const { text, trace, degraded = [] } = (await orWithout(c, log, "context", reading)) ?? {};
    // It goes in the user's message: stored text must not have a system prompt's authority, nor spoil its cache.
    if (text) body = withTextAhead(body, exchange.index, text);
    if (trace) c.env.outgoing.setHeader("annalist-trace", trace);
    for (const part of new Set(degraded.map(({ lacks }) => lacks))) reportLack(c, part);
  }

  return inModelSpan("complete", { model: request.model }, async (note) => {
    const answer = await ask(c, upstream, "/chat/completions", body);
    if (!answer.ok) note(() => ({ error: String(answer.status) }));
    const reply = new Reply();
    return relay(c, upstream, answer, {
      hear: (data) => reply.add(data),
      async finish() {
        note(() => ({ ...reply.usage }));
        if (space && exchange) await orWithout(c, log, "store", storeExchange(access, space, exchange, reply));
      },
    });
  });
}

/** Gives the server's own errors the form that OpenAI's clients read. */
export const openAiErrors: MiddlewareHandler<Env> = async (c, next) => {
  await next();
  if (!c.var.failure || !c.res.headers.get("content-type")?.includes("problem+json")) return;
  const { status, detail, code } = (await c.res.json()) as Problem;
  const type = status >= 500 ? "server_error" : "invalid_request_error";
  c.res = Response.json({ error: { message: detail, type, param: null, code } }, { status });
};
