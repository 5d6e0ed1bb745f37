import { AnnalistError } from "@annalist/core";
import { chunksOf, type Source } from "./bytes.ts";

/** The lines of a text that are not blank. One longer than `maxLength` is refused before the rest of it is read. */
export async function* readLines(
  source: Source,
  maxLength: number,
  encoding = "utf-8",
): AsyncGenerator<{ number: number; text: string }> {
  const decoder = new TextDecoder(encoding);
  let rest = "";
  let number = 1;
  for await (const chunk of chunksOf(source)) {
    const pieces = decoder.decode(chunk, { stream: true }).split("\n");
    for (const [index, piece] of pieces.entries()) {
      rest += piece;
      if (rest.length > maxLength) {
        throw new AnnalistError("too_large", `line ${number}: is longer than the limit of ${maxLength} characters`);
      }
      if (index === pieces.length - 1) break;
      if (rest.trim() !== "") yield { number, text: rest };
      rest = "";
      number++;
    }
  }
  rest += decoder.decode();
  if (rest.trim() !== "") yield { number, text: rest };
}
