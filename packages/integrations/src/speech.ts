import { limits, withoutMiddle } from "@annalist/core";

/** A prompt as a query that Annalist accepts, or none if it is blank. One that is too long keeps its start and its end. */
export function queryOf(prompt: string): string | undefined {
  return withoutMiddle(prompt.trim(), limits.queryLength) || undefined;
}
