import { AnnalistError, name, operations, parse, type Space } from "@annalist/core";
import { z } from "zod";

/** What every integration takes. */
export interface WriterOptions {
  /** Who is writing, for the history. */
  actor?: string;
}

/** What an integration that recalls takes. */
export interface ReaderOptions extends WriterOptions {
  /** Whether each read leaves a trace of what it was asked and what it returned. */
  trace?: boolean;
  /** Your own id for the request being served, for those traces. */
  requestId?: string;
}

/** What an integration that stores a conversation takes. */
export interface SessionOptions extends WriterOptions {
  /** The conversation that its turns belong to. */
  session: string;
}

/** What an integration that also adds memories to a prompt takes. */
export interface PromptOptions extends SessionOptions, ReaderOptions {
  /** The budget for the memories in each prompt. The default is 2,000. */
  maxTokens?: number;
}

const writerOptions = z.strictObject({ actor: name.optional() });
export const readerOptions = writerOptions.extend({ trace: z.boolean().optional(), requestId: name.optional() });
export const sessionOptions = writerOptions.extend({ session: name });
export const promptOptions = sessionOptions.extend({
  ...readerOptions.shape,
  maxTokens: operations.context.input.shape.maxTokens,
});

/** Checks an integration's arguments when it is made, since frameworks often swallow what it throws later. */
export function optionsFor<Schema extends z.ZodType>(space: Space, schema: Schema, given: unknown): z.output<Schema> {
  if (typeof space?.observe !== "function") {
    throw new AnnalistError("invalid", 'space: must be a space, such as memory.space("acme:user:ana")');
  }
  return parse(schema, given, "options");
}
