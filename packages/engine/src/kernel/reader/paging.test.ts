import { limits } from "@annalist/core";
import { expect, test } from "vitest";
import { z } from "zod";
import { Pager } from "./paging.ts";

function pageOf(items, request, asked = {}) {
  const pager = new Pager(z.int(), request, asked);
  async function* placed() {
    yield* [...items.entries()].slice((pager.from ?? -1) + 1);
  }
  return pager.take(placed(), (place) => place);
}
const large = Array(3).fill("x".repeat(limits.answerBytes / 5));

test("a page has a cursor only if more follows", async () => {
  const first = await pageOf([..."abcd"], { limit: 2 });
  expect(first).toEqual({ items: ["a", "b"], cursor: expect.any(String) });
  expect(await pageOf([..."abcd"], { limit: 2, cursor: first.cursor })).toEqual({ items: ["c", "d"] });
});

test("with no limit an answer is whole, or it is refused", async () => {
  expect(await pageOf([..."abcd"], {})).toEqual({ items: [..."abcd"] });
  await expect(pageOf([...large, ...large], {})).rejects.toMatchObject({ code: "too_large" });
});

test("a page that is full ends early, and the next goes on from there", async () => {
  let count = 0;
  for (let page = await pageOf([...large, ...large], { limit: 6 }); ; ) {
    expect(page.items.length).toBeLessThan(6);
    count += page.items.length;
    if (!page.cursor) break;
    page = await pageOf([...large, ...large], { limit: 6, cursor: page.cursor });
  }
  expect(count).toBe(6);
});

test("the cursor of another read is refused", async () => {
  const { cursor } = await pageOf([..."abcd"], { limit: 2 }, { order: "oldest" });
  expect(() => pageOf([..."abcd"], { cursor }, { order: "newest" })).toThrow("must come from the same read");
});
