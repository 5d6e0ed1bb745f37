import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { Hub } from "./hub.ts";

test("a file's content outlasts a garbage collection that comes before it is read", async () => {
  const server = createServer((_, response) => response.end("content")).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");

  const body = await new Hub(`http://127.0.0.1:${server.address().port}`).get("file", AbortSignal.timeout(10_000));
  for (let round = 0; round < 2; round++) {
    await sleep(5);
    collectGarbage();
  }
  await sleep(5);
  expect(await text(body)).toBe("content");
});
