import { passagesOf } from "@annalist/core";
import { expect, test } from "vitest";
import { MOST_PASSAGES } from "./multivector.ts";

test("a text that can be split as early as is allowed has no more passages than a search expects", () => {
  const counts = [];
  for (const [character, bytes] of [["a", 1] as const, ["😀", 4] as const]) {
    for (let length = 312; length <= 400; length++) {
      const line = `${character.repeat(length / bytes)}\n`;
      const text = line.repeat(260);
      for (const size of [80_000, 250 * length]) {
        counts.push(passagesOf(Buffer.from(text).subarray(0, size).toString()).length);
      }
    }
  }
  expect(Math.max(...counts)).toBeGreaterThan(245);
  expect(Math.max(...counts)).toBeLessThanOrEqual(MOST_PASSAGES);
});
