import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { finished, startScript } from "../support/processes.ts";
import { listed, openEmbedded } from "../support/stores.ts";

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

test("four processes that create a store together and race on one key lose nothing", async () => {
  const dir = temporaryFolder();
  const writer = (name) => `for (let n = 0; n < 50; n++) await ana.remember({ key: "k", text: "${name} " + n })`;
  await together(dir, [...["a", "b", "c"].map(writer), `${writer("d")}; await memory.rebuild()`]);
  const { ana } = await openEmbedded({ dir });
  expect(new Set((await ana.history({ key: "k" })).changes.map(({ memory }) => memory.text)).size).toBe(200);
  expect(await listed(ana)).toHaveLength(1);
  expect(await ana.verify()).toMatchObject({ ok: true, revision: 200 });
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

test("after kill -9, every acknowledged batch is there once, none is partial, and the log verifies", async () => {
  const dir = temporaryFolder();
  const acknowledged = [];
  for (const [round, batches] of [3, 11, 7].entries()) {
    const write = `await ana.rememberMany([1, 2, 3].map((part) => ({ text: "${round}." + n + " " + part })))`;
    const child = startScript(dir, `for (let n = 0; ; n++) { ${write}; console.log("${round}." + n); }`);
    for await (const line of createInterface(child.stdout)) {
      acknowledged.push(line);
      if (line === `${round}.${batches}`) child.kill("SIGKILL");
    }
  }
  const { ana } = await openEmbedded({ dir });
  const texts = await listed(ana, { limit: 1000 });
  const stored = [...new Set(texts.map((text) => text.split(" ")[0]))];
  expect(acknowledged.length).toBeGreaterThan(21);
  expect(stored).toEqual(expect.arrayContaining(acknowledged));
  expect(texts).toEqual(stored.flatMap((batch) => [1, 2, 3].map((part) => `${batch} ${part}`)));
  expect(await ana.verify()).toMatchObject({ ok: true });
});
