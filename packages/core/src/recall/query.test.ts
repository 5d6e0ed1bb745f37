import { expect, test } from "vitest";
import { parseQuery } from "./query.ts";

test.each([
  ["what is ana's job?", ["Ana"], "what is  job?"],
  ["did Bo like the banana?", ["Bo Lind"], "did  like the banana?"],
  ["what will Will cook?", ["Will"], "what will  cook?"],
  ["what will she cook?", [], "what will she cook?"],
  ["ask c++ (bot) about tea", ["c++ (bot)"], "ask  about tea"],
  ["who is Ana?", ["Ana"], "who is Ana?"],
])("%s names %j", (query, speakers, topic) => {
  expect(parseQuery(query, ["Ana", "Bo Lind", "Will", "c++ (bot)"], 0)).toMatchObject({ speakers, topic });
});

test.each([
  ["what did ana silva cook?", ["Ana Silva"]],
  ["what did Ana cook?", ["Ana Silva", "Ana Costa"]],
  ["what did User 17 cook?", ["User 17"]],
])("a full name in %s wins over a first name", (query, speakers) => {
  expect(parseQuery(query, ["Ana Silva", "Ana Costa", "User 1", "User 17"], 0).speakers).toEqual(speakers);
});

test("a speaker called April is not a month", () => {
  expect(parseQuery("what did April cook?", ["April"], 0).periods).toEqual([]);
});
