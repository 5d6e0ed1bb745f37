import { isWithin } from "@annalist/core";
import { type Context, digestOf, type Stream } from "../../kernel/index.ts";
import { extractionPrompt } from "./prompt.ts";
import { named } from "./shown.ts";

/** The owner's instructions for the longest prefix that covers a space. The empty one covers all. */
export function instructionsFor({ extractionInstructions = {} }: Context, { name }: Stream): string | undefined {
  const covering = Object.entries(extractionInstructions).filter(([prefix]) => prefix === "" || isWithin(name, prefix));
  return covering.sort(([a], [b]) => b.length - a.length)[0]?.[1];
}

/** A short hash of all that the model is told besides the turns and facts: our instructions and examples, and the owner's. */
export function versionOf(instructions: string | undefined): string {
  return digestOf(extractionPrompt(named([], [], []), instructions)).slice(0, 8);
}
