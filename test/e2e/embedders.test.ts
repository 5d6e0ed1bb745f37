import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { DEFAULT_MODEL, defaultEmbedder } from "@annalist/adapters";
import { describe, expect, onTestFinished, test } from "vitest";
import { modelDownloads } from "../../packages/annalist/src/models.ts";
import { temporaryFolder } from "../support/backends.ts";
import { withModel } from "../support/optional.ts";
import { CLI, finished, serve, startNode, startScript } from "../support/processes.ts";
import { openEmbedded, recalled } from "../support/stores.ts";

describe("with no model to be had", () => {
  test.each([
    ["refuses", (response) => response.writeHead(403).end(), "answered 403"],
    ["sends something else", (response) => response.end("<html>Sign in</html>"), "checksum"],
  ])("when the hub %s, keywords work, it is said once, and no file is kept", async (_, answer, reason) => {
    const cache = temporaryFolder();
    const requests = [];
    const hub = await serve(
      (request, response) => requests.push(`${request.method} ${request.url}`) && answer(response),
    );
    const body = `for (const text of ["tea", "more tea"]) { await ana.remember({ text }); await memory.catchUp(); }
      console.log(JSON.stringify(await ana.recall("tea")));`;
    const env = { ANNALIST_EMBEDDER: "", ANNALIST_CACHE_DIR: cache, HF_ENDPOINT: hub };
    const { stdout, stderr, code } = await finished(startScript(temporaryFolder(), body, env));
    expect(code).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ hits: { length: 2 }, degraded: [{ lacks: "embeddings" }] });
    expect(stderr.trim().split("\n")).toEqual([expect.stringMatching(new RegExp(`${reason}.*keywords only`))]);
    expect(requests).toEqual([`GET /${DEFAULT_MODEL.path}/config.json`]);
    expect(readdirSync(cache, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())).toEqual([]);
  });
});

describe("an OpenAI-compatible endpoint (a stand-in)", () => {
  async function endpoint(status = () => 200) {
    const requests = [];
    const url = await serve(async (request, response) => {
      const { model, input } = await json(request);
      requests.push({ path: request.url, authorization: request.headers.authorization, model });
      const data = input.map((text, index) => ({ index, embedding: /dog|beagle/.test(text) ? [1, 0] : [0, 1] }));
      response.writeHead(status(input)).end(JSON.stringify({ data: data.reverse(), echo: input }));
    });
    return { requests, embedder: { url: `${url}/v1/`, model: "small", dimensions: 2, apiKey: "key" } };
  }

  test("its vectors are matched to texts by index, and it can be named in the environment", async () => {
    const { requests, embedder } = await endpoint();
    const env = {
      ANNALIST_EMBEDDER: "",
      ANNALIST_EMBEDDER_URL: embedder.url,
      ANNALIST_EMBEDDER_MODEL: "small",
      ANNALIST_EMBEDDER_DIMENSIONS: "2",
      ANNALIST_EMBEDDER_KEY: "key",
    };
    const body =
      'await ana.rememberMany([{ text: "Has a beagle" }, { text: "Likes tea" }]); console.log((await ana.recall("dog")).hits[0].memory.text);';
    expect(await finished(startScript(temporaryFolder(), body, env))).toEqual({
      stdout: "Has a beagle\n",
      stderr: "",
      code: 0,
    });
    expect(requests[0]).toEqual({ path: "/v1/embeddings", authorization: "Bearer key", model: "small" });
  });

  test.each([400, 500])("a text that it answers with %i holds no other up", async (status) => {
    const { embedder } = await endpoint((input) => (input.includes("refused") ? status : 200));
    const { memory, ana } = await openEmbedded({ embedder });
    await ana.rememberMany([{ text: "refused" }, { text: "Has a beagle" }]);
    expect(await recalled(ana, "dog")).toEqual(["Has a beagle"]);
    expect((await memory.status()).spaces).toMatchObject([{ embeddings: { lag: 1 } }]);
  });

  test.each([
    [429, 2, "answered 429"],
    [200, 3, "returns 2 dimensions, but 3 are configured"],
  ])(
    "status %i with %i dimensions configured is one warning, and three requests a try rather than one for each text",
    async (status, dimensions, message) => {
      const { requests, embedder } = await endpoint(() => status);
      const warnings = [];
      const { memory, ana } = await openEmbedded({
        embedder: { ...embedder, dimensions },
        onWarning: (text) => warnings.push(text),
      });
      await ana.rememberMany(Array.from({ length: 30 }, (_, index) => ({ text: `secret ${index}` })));
      await memory.catchUp();
      await memory.catchUp();
      expect(warnings).toEqual([`the embedder at ${new URL(embedder.url).origin} ${message}`]);
      // Two tries were asked for, and the write itself starts a third.
      expect(requests.length).toBeLessThanOrEqual(3 * 3);
    },
  );
});

withModel("the default model", () => {
  test("it finds a paraphrase, from the cache or from a folder, with one index for both", async () => {
    const { memory, ana, dir } = await openEmbedded({ embedder: "local", waitMs: Infinity });
    await ana.rememberMany([{ text: "Has a beagle" }, { text: "Works as a nurse" }, { text: "word ".repeat(20_000) }]);
    const answer = await ana.recall("does she own a dog?", { asOf: 3 });
    expect(answer).toMatchObject({ hits: { 0: { memory: { text: "Has a beagle" } } }, degraded: [] });
    const fromFolder = await openEmbedded({
      dir,
      embedder: { folder: join(modelDownloads(() => {}).cache, DEFAULT_MODEL.name) },
    });
    expect(await fromFolder.memory.status()).toEqual(await memory.status());
    expect(await fromFolder.ana.recall("does she own a dog?", { asOf: 3 })).toEqual(answer);
  });

  test("a text's vector does not depend on the others in its batch", async () => {
    const embedder = defaultEmbedder(modelDownloads(() => {}));
    onTestFinished(embedder.close);
    // This many are spread over several processes.
    const drinks = ["tea", "milk", "wine", "beer", "juice", "water"];
    const texts = drinks.flatMap((drink) => [drink, `likes ${drink}`, `a much longer text that speaks of ${drink}`]);
    const alone = [];
    for (const text of texts) alone.push(...(await embedder.embed([text])));
    expect(alone[0]).toHaveLength(384);
    expect(await embedder.embed(texts)).toEqual(alone);
  });

  test("a command uses the one process that it started early, but never with damaged weights", async () => {
    const { ana, dir } = await openEmbedded({ embedder: "local", waitMs: Infinity });
    await ana.remember({ text: "Has a beagle" });
    await ana.recall("dog");
    const cache = temporaryFolder();
    const folder = join(cache, "models", DEFAULT_MODEL.name);
    cpSync(join(modelDownloads(() => {}).cache, DEFAULT_MODEL.name), folder, { recursive: true });
    const hub = await serve((_, response) => response.writeHead(404).end());
    const env = { ANNALIST_EMBEDDER: "", ANNALIST_CACHE_DIR: cache, HF_ENDPOINT: hub };
    const tellForks = `import { subscribe } from "node:diagnostics_channel"; subscribe("child_process", () => console.error("fork"));`;
    const args = ["--import", `data:text/javascript,${tellForks}`, CLI, "recall", "ana", "dog", "--dir", dir];
    const recall = () => finished(startNode(args, { env }));
    expect(await recall()).toEqual({ stdout: expect.stringContaining("Has a beagle"), stderr: "fork\n", code: 0 });

    const weights = join(folder, "onnx/model_quantized.onnx");
    writeFileSync(weights, readFileSync(weights).fill(0, 1e6, 2e6));
    expect(await recall()).toEqual({
      stdout: "Nothing found.\n",
      stderr: expect.stringContaining("keywords only"),
      code: 0,
    });
  });

  test("a program that never closes its store still ends", async () => {
    const body = 'await ana.remember({ text: "tea" }); console.log((await ana.recall("tea")).degraded.length);';
    expect(await finished(startScript(temporaryFolder(), body, { ANNALIST_EMBEDDER: "local" }))).toMatchObject({
      stdout: "0\n",
      code: 0,
    });
  });
});
