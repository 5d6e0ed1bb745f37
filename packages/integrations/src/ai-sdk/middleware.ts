import { callback, type Space, wordsIn } from "@annalist/core";
import type { LanguageModelMiddleware } from "ai";
import { contextFor } from "../context.ts";
import { optionsFor, type PromptOptions, promptOptions } from "../options.ts";
import { chatOf } from "./chat.ts";

// `ai` does not export the types of a model's calls by name.
type Call = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];
type Params = Call["params"];
type Reply = Pick<Awaited<ReturnType<Call["doGenerate"]>>, "content" | "finishReason"> & { isCutOff?: boolean };
type Part = Awaited<ReturnType<Call["doStream"]>>["stream"] extends ReadableStream<infer Item> ? Item : never;

interface MiddlewareOptions extends PromptOptions {
  /** Told when memory cannot be read or written, and the call goes on without it. By default the call fails. */
  onError?: (error: unknown) => void;
}

const middlewareOptions = promptOptions.extend({
  onError: callback<(error: unknown) => void>().optional(),
});

/**
 * Adds the space's memories to each call, and stores the question and its answer as turns of a session.
 *
 * @example
 * const model = wrapLanguageModel({ model: provider, middleware: memoryMiddleware(ana, { session: "s1" }) });
 */
export function memoryMiddleware(space: Space, options: MiddlewareOptions): LanguageModelMiddleware {
  const { onError, ...settings } = optionsFor(space, middlewareOptions, options);

  /** The memories go in the user's message: stored text must not have the authority of a system prompt. */
  async function withMemories(params: Params): Promise<Params> {
    const at = params.prompt.findLastIndex(({ role }) => role === "user");
    const question = params.prompt[at];
    if (question?.role !== "user") return params;
    const requestId = (params.providerOptions?.annalist?.requestId as string | undefined) ?? settings.requestId;
    const asked = {
      words: wordsIn(question.content),
      identity: params.prompt.slice(0, at + 1).map(({ content }) => wordsIn(content)),
      continues: at < params.prompt.length - 1,
    };
    const text = await contextFor(space, asked, { ...settings, requestId }).catch(onError);
    if (!text) return params;
    const content = [{ type: "text" as const, text }, ...question.content];
    return { ...params, prompt: params.prompt.with(at, { ...question, content }) };
  }

  async function store({ prompt, abortSignal }: Params, reply: Reply): Promise<void> {
    if (abortSignal?.aborted || reply.finishReason.unified === "error") return;
    const { session, actor } = settings;
    const messages = chatOf([...prompt, { role: "assistant", content: reply.content }], isWhole(reply));
    await space.observe({ session, messages }, { actor }).catch(onError);
  }

  // Not `transformParams`, after which the wrappers would see the memories as part of the question.
  return {
    specificationVersion: "v3",
    async wrapGenerate({ model, params }) {
      const reply = await model.doGenerate(await withMemories(params));
      await store(params, reply);
      return reply;
    },
    async wrapStream({ model, params }) {
      const result = await model.doStream(await withMemories(params));
      return { ...result, stream: result.stream.pipeThrough(onceFinished((reply) => store(params, reply))) };
    },
  };
}

/** Some providers report "stop" beside a tool call, and "other" for any reason that the SDK does not know. */
function isWhole({ content, finishReason, isCutOff }: Reply): boolean {
  const waits = content.some((part) => part.type === "tool-call" && !part.providerExecuted);
  return !waits && !isCutOff && ["stop", "length", "other"].includes(finishReason.unified);
}

/** A provider ends a stream that just stopped with "other" too, but then has neither a reason of its own nor a count. */
function isCutOff({ finishReason, usage }: Part & { type: "finish" }): boolean {
  return finishReason.unified === "other" && !finishReason.raw && !usage.outputTokens.total;
}

/** Passes a stream on, and holds back its end until `handle` has had the reply. One that fails or is cut off has none. */
function onceFinished(handle: (reply: Reply) => Promise<void>): TransformStream<Part, Part> {
  const texts = new Map<string, string>();
  const calls: Reply["content"] = [];
  let finish: (Part & { type: "finish" }) | undefined;
  let failed = false;
  return new TransformStream({
    transform(part, controller) {
      if (part.type === "text-delta") texts.set(part.id, (texts.get(part.id) ?? "") + part.delta);
      if (part.type === "tool-call" || part.type === "tool-result") calls.push(part);
      if (part.type === "finish") finish = part;
      if (part.type === "error") failed = true;
      controller.enqueue(part);
    },
    async flush(controller) {
      if (failed || !finish) return;
      const content = [...[...texts.values()].map((text) => ({ type: "text" as const, text })), ...calls];
      const reply = { content, finishReason: finish.finishReason, isCutOff: isCutOff(finish) };
      await handle(reply).catch((error) => controller.enqueue({ type: "error", error }));
    },
  });
}
