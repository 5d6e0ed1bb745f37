import { expect, test } from "vitest";
import { CorpusCache } from "./corpus-cache.ts";

const MB = 1_000_000;

test.each([
  [60, 3],
  [500, 2],
])("small spaces do not evict one of %i MB, and share what it leaves of 100 MB, or a quarter", (mb, kept) => {
  const cache = new CorpusCache(100 * MB);
  const small = ["a", "b", "c", "d", "e", "f"];
  cache.set("large", { corpus: { byteLength: mb * MB } });
  for (const space of small) cache.set(space, { corpus: { byteLength: 10 * MB } });
  expect(["large", ...small].filter((space) => cache.get(space))).toEqual(["large", ...small.slice(-kept)]);
});
