import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { finished, startScript } from "../support/processes.ts";
import { openEmbedded } from "../support/stores.ts";

async function together(dir, bodies) {
  const runs = await Promise.all(bodies.map((body) => finished(startScript(dir, `${body}; await memory.close();`))));
  expect(runs.map(({ stderr, code }) => [stderr, code])).toEqual(bodies.map(() => ["", 0]));
  return runs.map(({ stdout }) => stdout.trim());
}

test("the same fact, written 20 times at once from two processes, is one memory whose id every caller gets", async () => {
  const dir = temporaryFolder();
  const body =
    'for (const { id } of await Promise.all(Array.from({ length: 10 }, () => ana.remember({ text: "Has a beagle" })))) console.log(id)';
  const ids = (await together(dir, [body, body])).join("\n").split("\n");
  const { memories } = await (await openEmbedded({ dir })).ana.list();
  expect(ids).toEqual(Array(20).fill(memories[0].id));
  expect(memories).toHaveLength(1);
});

test("a large batch gets its turn beside a process that never stops writing", async () => {
  const dir = temporaryFolder();
  const busy = startScript(
    dir,
    'for (let n = 0; ; n++) { await ana.remember({ text: "n" + n }); if (n === 0) console.log("busy"); }',
  );
  await createInterface(busy.stdout)[Symbol.asyncIterator]().next();
  const { ana } = await openEmbedded({ dir });
  const { results } = await ana.rememberMany(Array.from({ length: 1000 }, (_, index) => ({ text: `batch ${index}` })));
  busy.kill("SIGKILL");
  await finished(busy);
  expect(results).toHaveLength(1000);
});
