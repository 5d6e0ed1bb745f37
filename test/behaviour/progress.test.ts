import { expect, test } from "vitest";
import { openEmbedded } from "../support/stores.ts";

test("verify counts a space's events, and the operations on a store its spaces", async () => {
  const reports = [];
  const { memory, ana } = await openEmbedded({
    onProgress: ({ task, done, total }) => reports.push(`${task} ${done}/${total}`),
  });
  await ana.rememberMany([{ text: "one" }, { text: "two" }, { text: "three" }]);
  await memory.space("bo").remember({ text: "four" });
  for (const operation of ["catchUp", "rebuild", "verify"]) await memory[operation]();
  expect(reports).toEqual(
    expect.arrayContaining(["Catching up 1/2", "Rebuilding 1/2", "Verifying spaces 1/2", "Verifying ana 3/3"]),
  );
});
