import { AnnalistError } from "@annalist/core";
import type { Upstream } from "@annalist/library/internal";
import { createParser } from "eventsource-parser";
import type { Context } from "hono";
import type { Env } from "../env.ts";
import { refuse } from "../problems.ts";
import { stream } from "../streams.ts";
import { BadGateway, headersOf, withoutKey } from "./upstream.ts";

// An answer is handled as Latin-1, which has a character for each byte, so that what is passed on is what came.

/** Follows an answer that is no error. */
export interface Listener {
  /** Given a whole body, or the data of each event. */
  hear(data: string): void;
  /** Called once, however the answer ends. The caller learns of the end only after this, so its next request sees the result. */
  finish(): Promise<void>;
}

const DONE = /^data: ?\[DONE\]/m;
const ERROR = /"error"\s*:\s*["{]/;

/** Passes the upstream's answer on to the caller. */
export async function relay(
  c: Context<Env>,
  upstream: Upstream,
  answer: Response,
  listener?: Listener,
): Promise<Response> {
  const { ok, status } = answer;
  if (status === 401) {
    // The complaint quotes parts of the key, and the caller would take it to be about its own.
    await answer.body?.cancel();
    return refuse(c, new AnnalistError("unauthorized", "the upstream refused the server's ANNALIST_UPSTREAM_KEY"));
  }
  const headers = headersOf(answer, upstream, !ok);
  const type = answer.headers.get("content-type") ?? "";
  const cleaned = (text: string): Buffer => Buffer.from(withoutKey(text, upstream, !ok || ERROR.test(text)), "latin1");

  if (!ok || !/^text\/event-stream/i.test(type)) {
    const body = cleaned(Buffer.from(await answer.arrayBuffer().catch(brokeOff)).toString("latin1"));
    if (ok) {
      listener?.hear(body.toString());
      await listener?.finish();
    }
    return new Response(body.length > 0 ? new Uint8Array(body) : null, { status, headers });
  }

  let finished: Promise<void> | undefined;
  const finish = (): Promise<void> | undefined => (finished ??= listener?.finish());
  const parser = createParser({ onEvent: ({ data }) => listener?.hear(data) });
  async function* events(): AsyncGenerator<string | Uint8Array> {
    // The headers need not wait for the model's first word.
    yield "";
    for await (const lines of linesOf(answer, c.req.raw.signal)) {
      const bytes = cleaned(lines);
      const done = DONE.exec(bytes.toString("latin1"))?.index;
      parser.feed(bytes.toString());
      yield bytes.subarray(0, done);
      if (done === undefined) continue;
      await finish();
      yield bytes.subarray(done);
    }
    await finish();
  }
  for (const [name, value] of headers) c.env.outgoing.setHeader(name, value);
  const response = await stream(c, type, events());
  await finish();
  return response;
}

/** A body as it comes, in runs of whole lines, so that no key and no character is cut in two. No reader can use less. */
async function* linesOf({ body }: Response, cancelled: AbortSignal): AsyncGenerator<string> {
  let unfinished = "";
  try {
    // Once `fetch` has let its request be collected as garbage, that request's signal no longer reaches the body.
    for await (const bytes of body?.pipeThrough(new TransformStream(), { signal: cancelled }) ?? []) {
      const text = Buffer.from(bytes).toString("latin1");
      const end = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
      if (end > 0) yield unfinished + text.slice(0, end);
      unfinished = end > 0 ? text.slice(end) : unfinished + text;
    }
  } catch (cause) {
    if (!cancelled.aborted) brokeOff(cause);
  }
  yield unfinished;
}

function brokeOff(cause: unknown): never {
  throw new BadGateway("broke off its answer", cause);
}
