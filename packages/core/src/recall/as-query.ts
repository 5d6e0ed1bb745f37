import { limits } from "../model/limits.ts";
import { withoutMiddle } from "../text/excerpts.ts";

/** A text as a query that Annalist accepts. One that is too long keeps its start and its end. */
export function asQuery(text: string): string {
  return withoutMiddle(text.trim(), limits.queryLength);
}
