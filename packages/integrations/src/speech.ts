import { asQuery } from "@annalist/core";

/** A prompt as a query, or none if it is blank. */
export function queryOf(prompt: string): string | undefined {
  return asQuery(prompt) || undefined;
}
