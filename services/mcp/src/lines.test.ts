import fc from "fast-check";
import { expect, test } from "vitest";
import { linesOf } from "./lines.ts";

async function read(text, chunkBytes, maxBytes) {
  const bytes = Buffer.from(text);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
  }
  const lines = [];
  for await (const line of linesOf(chunks(), maxBytes)) lines.push(line);
  return lines;
}

test("lines come whole wherever the chunks end, even inside a character", async () => {
  for (const chunkBytes of [1, 2, 5, 100]) {
    expect(await read("Zoë\n\n東京\nlast", chunkBytes, 6)).toEqual(["Zoë", "", "東京", "last"]);
  }
});

test("a line that is too long keeps its own id and nothing nested, whatever its strings hold", async () => {
  const tricky = fc.string({ unit: fc.constantFrom(...'"\\{}[],:é\n', '"id":1') });
  await fc.assert(
    fc.asyncProperty(tricky, tricky, fc.jsonValue(), fc.integer({ min: 1, max: 40 }), async (id, text, value, size) => {
      const message = JSON.stringify({ params: { id: 0, text, value }, list: [text], id });
      const [outline, next] = await read(`${message}\nnext`, size, 10);
      expect([JSON.parse(String(outline)), next]).toEqual([{ params: {}, list: [], id }, "next"]);
    }),
  );
});

test("an outline stays small when the top level itself is long", async () => {
  const [outline] = await read(JSON.stringify({ method: "x".repeat(1_000_000) }), 65_536, 10);
  expect(String(outline).length).toBeLessThan(10_000);
});
