import { json } from "node:stream/consumers";
import { openAiChat } from "@annalist/adapters";
import { serve } from "./processes.ts";

/**
 * A stand-in for a chat endpoint. Each request takes the next of `replies`, and then `otherwise`. A reply is text, a list of
 * operations, a status, "hang", or a function of what the model was shown that gives one of those.
 */
export async function scriptedChat(otherwise: unknown = [], timeoutMs = 60_000) {
  const [replies, requests] = [[], []];
  const base = await serve(async (request, response) => {
    const body = await json(request);
    const { content: asked } = body.messages.at(-1);
    const shown = asked.startsWith(">") ? asked.match(/^> .*/gm) : JSON.parse(asked);
    requests.push({ ...body, shown, path: request.url, authorization: request.headers.authorization });
    const next = replies.length > 0 ? replies.shift() : otherwise;
    const reply = typeof next === "function" ? await next(shown) : next;
    if (reply === "hang") return;
    if (typeof reply === "number") return response.writeHead(reply, { "retry-after": "0" }).end("{}");
    const content = typeof reply === "string" ? reply : JSON.stringify({ operations: reply });
    response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content } }] }));
  });
  const endpoint = { url: `${base}/v1`, model: "scripted", apiKey: "key", timeoutMs };
  const env = { ANNALIST_CHAT_URL: endpoint.url, ANNALIST_CHAT_MODEL: endpoint.model };
  return { replies, requests, endpoint, env, chat: openAiChat(endpoint) };
}
