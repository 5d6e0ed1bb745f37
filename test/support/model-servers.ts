import { json } from "node:stream/consumers";
import { serve } from "./processes.ts";

// Stand-ins for the servers that speak OpenAI's API, each with the rules of its own documentation or source.
// A rule takes a request's body, and gives the body of the reply or a `refusal`.

export const refusal = (status: number, message: string) => ({ status, error: { message } });

export async function modelServer(rule) {
  const requests = [];
  const base = await serve(async (request, response) => {
    const body = await json(request);
    requests.push({ ...body, headers: request.headers, path: request.url });
    const { status = 200, ...reply } = rule(body);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  return { requests, endpoint: { url: `${base}/v1`, model: "m" } };
}

export const completion = (message, finish_reason = "stop") => ({
  choices: [{ index: 0, finish_reason, message: { role: "assistant", ...message } }],
});

/** A schema and all the schemas inside it. */
function schemasIn(schema) {
  if (!schema) return [];
  const inner = [...Object.values(schema.properties ?? {}), schema.items, ...(schema.anyOf ?? [])];
  return [schema, ...inner.flatMap(schemasIn)];
}

const isOpen = (schema) => schema.type === "object" && schema.additionalProperties !== false;
const hasOptional = ({ properties = {}, required = [] }) => Object.keys(properties).length > required.length;

/** `refuses` is given a request's `json_schema`, and the schemas in that. */
const chatRule =
  (refuses, messageOf = (content) => ({ content })) =>
  (text: string) =>
  ({ response_format: format }) =>
    format && refuses(format.json_schema, schemasIn(format.json_schema.schema))
      ? refusal(400, "response_format is not valid")
      : completion(messageOf(text));

const never = () => false;

/** For each server, the rule by which it answers with a text. */
export const chatServers = {
  OpenAI: chatRule(
    ({ strict }, all) => strict && all.some((it) => isOpen(it) || hasOptional(it)),
    (content) => ({ content, refusal: null }),
  ),
  Anthropic: chatRule(
    ({ strict }, all) =>
      strict !== true ||
      all.some((it) => isOpen(it) || it.oneOf || "minimum" in it || "maxLength" in it || (it.anyOf && it.type)) ||
      all.filter((it) => it.anyOf || Array.isArray(it.type)).length > 16,
  ),
  Gemini: chatRule((_, all) => all.some((it) => it.$schema || Array.isArray(it.type))),
  Mistral: chatRule(never, (text) => ({
    content: [
      { type: "thinking", thinking: [{ type: "text", text: "Hm." }] },
      { type: "text", text: text.slice(0, 5) },
      { type: "text", text: text.slice(5) },
    ],
  })),
  Ollama: chatRule(never, (content) => ({ content, reasoning: "Hm." })),
  "vLLM with no reasoning parser": chatRule(never, (text) => ({ content: `Hm.\n</think>\n\n${text}` })),
  "llama.cpp": chatRule(never, (content) => ({ content, reasoning_content: "Hm." })),
};

/** The length of every stand-in's vectors, unless it is asked for shorter ones. */
export const FULL_LENGTH = 4;

export function embeddings(input: string[], length = FULL_LENGTH) {
  const vectorOf = (text) => Array.from({ length }, (_, at) => Number(at === (/dog|beagle/.test(text) ? 0 : 1)));
  return { data: input.map((text, index) => ({ index, embedding: vectorOf(text) })) };
}

const shortening = ({ input, dimensions }) => embeddings(input, dimensions);
const refusingDimensions = (status, message) => (body) =>
  "dimensions" in body ? refusal(status, message) : embeddings(body.input, body.output_dimension);

export const embeddingServers = {
  "OpenAI's text-embedding-3": shortening,
  "OpenAI's ada-002": refusingDimensions(400, "This model does not support specifying dimensions."),
  Gemini: (body) => ({ data: shortening(body).data.map(({ index, ...rest }) => (index ? { index, ...rest } : rest)) }),
  Mistral: refusingDimensions(422, "Extra inputs are not permitted"),
  Ollama: shortening,
  vLLM: refusingDimensions(400, "The model does not support matryoshka representation"),
  LiteLLM: refusingDimensions(500, "Setting dimensions is not supported"),
  "llama.cpp": ({ input }) => embeddings(input),
};
