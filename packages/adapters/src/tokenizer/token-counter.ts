import { yieldIfDue } from "@annalist/engine";

/** No token spans the start of a line that opens with one of these, so a text's count is the sum of such pieces'. */
const PIECES = /(?<=\n)(?=[-<])/;

let encoding: Promise<typeof import("gpt-tokenizer-4/encoding/o200k_base")> | undefined;

/** Counts tokens in o200k_base, the encoding of OpenAI's current models. Its tables are large, so they load on first use. */
export async function countTokens(text: string): Promise<number> {
  encoding ??= import("gpt-tokenizer-4/encoding/o200k_base");
  const { countTokens } = await encoding;
  let total = 0;
  for (const piece of text.split(PIECES)) {
    await yieldIfDue();
    // Text that spells a special token is only text.
    total += countTokens(piece, { disallowedSpecial: new Set() });
  }
  return total;
}
