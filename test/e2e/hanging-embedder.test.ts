import { expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { CLI, finished, serve, startNode } from "../support/processes.ts";

test("commands wait for an endpoint no longer than ANNALIST_WAIT_MS, and catch-up fails if it leaves lag", async () => {
  let answer = (_) => {};
  const url = await serve((_, response) => answer(response));
  const env = {
    ANNALIST_DIR: temporaryFolder(),
    ANNALIST_EMBEDDER: "openai",
    ANNALIST_EMBEDDER_URL: url,
    ANNALIST_EMBEDDER_MODEL: "any",
    ANNALIST_EMBEDDER_DIMENSIONS: "4",
    ANNALIST_WAIT_MS: "100",
  };
  const run = (...given) => finished(startNode([CLI, ...given], { env }));
  // Had either waited for the request's own timeout, it would have reported that.
  expect(await run("remember", "ana", "Likes tea")).toMatchObject({ code: 0, stderr: "" });
  expect(await run("recall", "ana", "tea")).toMatchObject({
    stdout: expect.stringContaining("Likes tea"),
    stderr: expect.stringContaining("took more than 100 ms"),
  });
  answer = (response) => response.writeHead(503).end();
  expect(await run("catch-up")).toMatchObject({ code: 1, stderr: expect.stringContaining("1 memory could not be") });
});
