import { type Space, toolsFor } from "@annalist/core";
import { type JSONSchema7, jsonSchema, type Tool, tool } from "ai";
import { optionsFor, type ReaderOptions, readerOptions } from "../options.ts";

export const TOOL_NAMES = ["remember", "recall", "list", "revise", "forget"] as const;

/**
 * Tools with which a model keeps its own memory. They reach only this space, and none of them erases.
 *
 * @example
 * await generateText({ model, prompt, tools: memoryTools(ana), stopWhen: stepCountIs(5) });
 */
export function memoryTools(space: Space, options: ReaderOptions = {}): Record<(typeof TOOL_NAMES)[number], Tool> {
  const tools = toolsFor({ spaces: [space], all: space, ...optionsFor(space, readerOptions, options) });
  const entries = TOOL_NAMES.map((name) => {
    const { description, inputSchema, run } = tools[name];
    // OpenAI's strict mode refuses a schema with optional fields.
    return [
      name,
      tool({ description, inputSchema: jsonSchema(inputSchema as JSONSchema7), strict: false, execute: run }),
    ];
  });
  return Object.fromEntries(entries);
}
