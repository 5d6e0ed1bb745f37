/** Counts tokens in o200k_base, the encoding of OpenAI's current models. Its tables are large, so they load on first use. */
export async function tokenCounter(): Promise<(text: string) => number> {
  const { countTokens } = await import("gpt-tokenizer-4/encoding/o200k_base");
  // Text that spells a special token is only text.
  return (text) => countTokens(text, { disallowedSpecial: new Set() });
}
