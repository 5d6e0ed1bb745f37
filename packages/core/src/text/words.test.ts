import fc from "fast-check";
import { expect, test } from "vitest";
import { wordsOf } from "./words.ts";

test("ASCII text has the same words alone as beside other text", () => {
  const ascii = fc.array(fc.oneof(fc.string({ unit: "binary-ascii" }), fc.constant("aB3".repeat(30))));
  const property = fc.property(ascii, (parts) => {
    expect([...wordsOf(parts.join("")), "e"]).toEqual(wordsOf(`${parts.join("")} é`));
  });
  fc.assert(property, { seed: 1 });
});
