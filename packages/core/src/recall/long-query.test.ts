import { expect, test } from "vitest";
import { partsOf } from "./long-query.ts";

const LOGS = "GET /health 200 in 3 ms\n".repeat(100);

test("a short query is searched as it is", () => {
  expect(partsOf("Hello. Where do I live?")).toEqual(["Hello. Where do I live?"]);
});

test("a long one is also searched by the question nearest each end, or else by the sentence there", () => {
  const asking = `Hello. Why is it slow? Here it is:\n${LOGS}Which region are we in? Thanks!`;
  expect(partsOf(asking)).toEqual([asking, "Why is it slow?", "Which region are we in?"]);
  const telling = `Read these.\n${LOGS}Name our region.\n\n`;
  expect(partsOf(telling)).toEqual([telling, "Read these.", "Name our region."]);
});
