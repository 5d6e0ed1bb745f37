import { expect, test } from "vitest";
import { decodeClear } from "./codec.ts";

test("an event stored in the first format still decodes", () => {
  const stored = Buffer.from("eLuaQVPJIyCNZL6hDm4PVSjVAgBunBdw", "base64");
  expect(decodeClear("acme:ana", stored)).toEqual({
    format: 1,
    space: "acme:ana",
    revision: 1,
    type: "remembered",
    id: "x",
  });
  expect(decodeClear("acme:bo", stored)).toBeUndefined();
});
