import { AnnalistError } from "@annalist/core";
import type { EventLog } from "./ports/index.ts";

/**
 * Unicode can spell an accented letter as one character or as two, and the two look alike. So that one owner never gets
 * two spaces, a new name must be in the composed form. A space that exists keeps whatever spelling it has.
 */
export async function checkSpelling(log: EventLog, space: string): Promise<void> {
  const [composed, decomposed] = [space.normalize("NFC"), space.normalize("NFD")];
  if (composed === decomposed || (await log.head(space)).revision > 0) return;
  if (space !== composed) {
    const help = 'use the composed form, as `name.normalize("NFC")` gives it';
    throw new AnnalistError("invalid", `space: ${space} is spelt with a combining mark; ${help}`);
  }
  if ((await log.head(decomposed)).revision === 0) return;
  const help = 'use that form, as `name.normalize("NFD")` gives it';
  throw new AnnalistError("invalid", `space: ${space} exists already, but is spelt with combining marks; ${help}`);
}
