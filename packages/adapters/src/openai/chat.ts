import { setTimeout as sleep } from "node:timers/promises";
import { AnnalistError, messageOf, tryJson } from "@annalist/core";
import type { LanguageModel } from "@annalist/engine";
import type { Dispatcher } from "undici";
import { z } from "zod";
import { type Api, BAD_INPUT, retryAfterMs, route } from "./api.ts";

interface ChatEndpoint extends Api {
  /** How long to wait for one reply. The default is two minutes. */
  timeoutMs?: number;
}

const ATTEMPTS = 3;
const LONGEST_WAIT_MS = 30_000;
/** How long Node's `fetch` waits for a reply, whatever its signal allows. */
const FETCH_TIMEOUT_MS = 300_000;

const reply = z.object({ choices: z.array(z.object({ message: z.object({ content: z.string() }) })) });

/** Any server that speaks OpenAI's chat completions API. */
export function openAiChat({ timeoutMs = 120_000, ...endpoint }: ChatEndpoint): LanguageModel {
  const { post, say } = route(endpoint, "chat/completions", "the language model");

  async function ask(body: object, signal: AbortSignal): Promise<{ response: Response; body: unknown }> {
    const timeout = AbortSignal.timeout(timeoutMs);
    try {
      const send = timeoutMs > FETCH_TIMEOUT_MS ? untimedFetch : fetch;
      const response = await post(body, AbortSignal.any([signal, timeout]), send);
      return { response, body: tryJson(await response.text()) };
    } catch (cause) {
      // One text can keep a model going for ever, so a timeout does not mean that the next request will fail.
      if (timeout.aborted) throw new Error(say(`did not answer within ${timeoutMs} ms`));
      const why = messageOf((cause as Error).cause ?? cause);
      throw new AnnalistError("unavailable", say(`cannot be reached (${why})`), { cause });
    }
  }

  const complete: LanguageModel["complete"] = async (messages, { schema, signal }) => {
    const response_format = schema && { type: "json_schema", json_schema: { name: "reply", schema } };
    for (let attempt = 1; ; attempt++) {
      const { response, body } = await ask({ messages, response_format }, signal);
      const { ok, status } = response;
      const content = reply.safeParse(body).data?.choices[0]?.message.content;
      if (ok && content !== undefined) return content;
      if (ok) throw new Error(say("answered with no text"));
      // Not every server takes a schema, and the prompt describes the same form.
      if (BAD_INPUT.has(status) && schema) return complete(messages, { signal });
      if (BAD_INPUT.has(status)) throw new Error(say(`refused the request with ${status}`));
      const waitMs = retryAfterMs(response) ?? 1_000 * attempt;
      if ((status !== 429 && status < 500) || attempt === ATTEMPTS || waitMs > LONGEST_WAIT_MS) {
        throw new AnnalistError("unavailable", say(`answered ${status}`));
      }
      await sleep(waitMs, undefined, { signal });
    }
  };
  return { id: endpoint.model, complete };
}

/** Waits for as long as the signal allows. It goes through the program's own dispatcher, so a proxy still applies. */
async function untimedFetch(address: URL, init: RequestInit): Promise<Response> {
  const undici = await import("undici");
  const dispatcher = {
    dispatch: (...[options, handler]: Parameters<Dispatcher["dispatch"]>) =>
      undici.getGlobalDispatcher().dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  } as Dispatcher;
  return undici.fetch(address, { ...(init as object), dispatcher }) as Promise<unknown> as Promise<Response>;
}
