import fc from "fast-check";
import { expect, test } from "vitest";
import { passagesOf } from "./passages.ts";

const textsOf = (text) => passagesOf(text).map((passage) => passage.text);

test("a text that a model reads whole is one passage", () => {
  expect(passagesOf("a ".repeat(320))).toEqual([{ start: 0, end: 640, text: "a ".repeat(320) }]);
});

test("a passage ends after a paragraph rather than a line, a line rather than a sentence, and a sentence rather than a word", () => {
  const start = "word ".repeat(70);
  const rest = "word ".repeat(150);
  expect(textsOf(`${start}one\n\ntwo\nthree. ${rest}`)[0]).toBe(`${start}one\n\n`);
  expect(textsOf(`${start}two\nthree. ${rest}`)[0]).toBe(`${start}two\n`);
  expect(textsOf(`${start}three. ${rest}`)[0]).toBe(`${start}three. `);
});

test("the last passage is not left with a few words", () => {
  expect(textsOf("word ".repeat(130)).map(({ length }) => length)).toEqual([330, 320]);
});

test("passages add up to the text, split no character, and are short in every script", () => {
  const run = fc.tuple(fc.constantFrom("word ", "x", "猫", "。", "😀", "é", ". ", "\n", "\n\n"), fc.nat(400));
  const text = fc.array(run, { maxLength: 8 }).map((runs) => runs.map(([unit, count]) => unit.repeat(count)).join(""));
  fc.assert(
    fc.property(text, (whole) => {
      expect(textsOf(whole).join("")).toBe(whole);
      for (const { start, end, text } of passagesOf(whole)) {
        expect([text, text.isWellFormed()]).toEqual([whole.slice(start, end), true]);
        expect(Buffer.byteLength(text)).toBeLessThanOrEqual(640);
      }
    }),
    { seed: 1 },
  );
});

test("the longest text has few enough passages for Qdrant at 4,096 dimensions, wherever its boundaries lie", () => {
  for (const letter of ["x", "猫"]) {
    for (const width of [1, 100, 321, 401, 402]) {
      const text = `${letter.repeat(width)}\n\n`.repeat(100_000 / (width + 2));
      expect(passagesOf(text).length).toBeLessThan(256);
    }
  }
});
