import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openModels } from "../../packages/annalist/src/models.ts";
import { benchLanguages } from "../bench/languages.ts";
import { temporaryFolder } from "../support/backends.ts";
import { COMMIT, setVariables, startHub } from "../support/hub.ts";
import { optional } from "../support/optional.ts";
import { CLI, finished, ROOT, serve, startNode, startScript } from "../support/processes.ts";
import { failure, openEmbedded, recalled } from "../support/stores.ts";
import { folderWith, tinyModel } from "../support/tiny-model.ts";

const RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2";
const MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const model = "acme/tiny";

async function open(options, warn = () => {}) {
  const models = await openModels({ embedder: "none", ...options }, () => {}, warn);
  onTestFinished(models.close);
  return models;
}

const folderOf = (settings = {}, shape = {}) =>
  folderWith({
    ...tinyModel(shape),
    ...Object.fromEntries(Object.entries(settings).map(([file, json]) => [file, JSON.stringify(json)])),
  });

async function vectorOf(option, text, purpose = "passage") {
  const { embedder } = await open({ embedder: option });
  return [...(await embedder.embed([text], purpose))[0]];
}

const idOf = async (option) => (await open({ embedder: option })).embedder.id;

describe("a model by name", () => {
  test("it finds by meaning, and once cached it needs no hub and is not moved by a later commit", async () => {
    const folder = folderOf();
    const { requests } = await startHub({ [model]: folder });
    const first = await openEmbedded({ embedder: { model }, waitMs: Infinity });
    expect(requests.filter(({ server }) => server === "storage")).toEqual([]);
    await first.ana.rememberMany([{ text: "Has a beagle" }, { text: "Likes tea" }]);
    expect(await recalled(first.ana, "dog")).toEqual(["Has a beagle"]);
    expect(requests.slice(1).filter(({ url }) => !url.includes(COMMIT))).toEqual([]);

    requests.length = 0;
    writeFileSync(join(folder, "onnx/model.onnx"), tinyModel({ scale: -1 })["onnx/model.onnx"]);
    const second = await openEmbedded({ dir: first.dir, embedder: { model } });
    expect(await second.memory.status()).toEqual(await first.memory.status());
    expect(await recalled(second.ana, "dog")).toEqual(["Has a beagle"]);
    expect(requests).toEqual([]);
  });

  test("the variables name it for the command line, with its revision and settings", async () => {
    const { env, requests } = await startHub({ [model]: folderOf() });
    const variables = {
      ...env,
      ANNALIST_DIR: temporaryFolder(),
      ANNALIST_EMBEDDER: "",
      ANNALIST_MODEL: model,
      ANNALIST_MODEL_REVISION: "refs/pr/1",
      ANNALIST_MODEL_POOLING: "max",
      ANNALIST_MODEL_QUERY_PREFIX: "query: ",
      ANNALIST_MODEL_PASSAGE_PREFIX: "passage: ",
    };
    const { stdout } = await finished(startNode([CLI, "status", "--json"], { env: variables }));
    expect(requests[0].url).toBe("/acme/tiny/resolve/refs%2Fpr%2F1/onnx/model.onnx");
    expect(JSON.parse(stdout).embedder).toBe(
      await idOf({ model, pooling: "max", queryPrefix: "query: ", passagePrefix: "passage: " }),
    );
  });

  test("two stores can download it at once, also under a name that it no longer has", async () => {
    await startHub({ [model]: folderOf() }, { renamed: { "acme/old": model } });
    const vectors = await Promise.all([1, 2].map(() => vectorOf({ model: "acme/old" }, "dog tea")));
    expect(vectors).toEqual([1, 2].map(() => [1, 1.5]));
  });

  test("weights that do not match the hub's checksum are not kept, and keywords still work", async () => {
    const folder = folderOf();
    const { env } = await startHub({ [model]: folder });
    const warnings = [];
    const { memory, ana } = await openEmbedded({ embedder: { model }, onWarning: (text) => warnings.push(text) });
    writeFileSync(join(folder, "onnx/model.onnx"), "cut short");
    await ana.remember({ text: "Likes tea" });
    expect(await ana.recall("tea")).toMatchObject({ hits: { length: 1 }, degraded: [{ lacks: "embeddings" }] });
    await memory.catchUp();
    expect(warnings).toEqual([expect.stringMatching(/expected checksum.*keywords only/)]);
    expect(existsSync(join(env.ANNALIST_CACHE_DIR, "models", model, "main/onnx/model.onnx"))).toBe(false);
  });

  test("a model that cannot be had is an error that says why", async () => {
    const { "tokenizer.json": _, ...partial } = tinyModel();
    await startHub({ "acme/partial": folderWith(partial) });
    const opening = (name) => expect(open({ embedder: { model: name } })).rejects;
    await opening(model).toMatchObject(failure("invalid", /no onnx\/model.onnx for acme\/tiny.*optimum-cli/));
    await opening("acme/partial").toMatchObject(failure("invalid", "acme/partial has no tokenizer.json"));
    setVariables({ HF_ENDPOINT: await serve((_, response) => response.end("<html>Sign in</html>")) });
    await opening(model).toMatchObject(failure("unavailable", "as a model hub does"));
    setVariables({ HF_ENDPOINT: await serve((request) => request.destroy()) });
    await opening(model).toMatchObject(failure("unavailable", "cannot be reached"));
  });

  test("HF_TOKEN goes to the hub, and not to the host that it redirects to", async () => {
    const { requests } = await startHub({ [model]: folderOf() }, { token: "hf_secret" });
    await vectorOf({ model }, "dog");
    const sent = new Set(requests.map(({ server, authorization }) => `${server} ${authorization}`));
    expect([...sent]).toEqual(["hub Bearer hf_secret", "storage undefined"]);
  });

  test.each([
    ["", "set HF_TOKEN"],
    ["hf_wrong", "that HF_TOKEN may read it"],
    ["hf_two\nlines", "HF_TOKEN must be printable"],
  ])("the token %j is refused in a message that does not hold it", async (token, says) => {
    await startHub({ [model]: folderOf() }, { token: "hf_secret" });
    setVariables({ HF_TOKEN: token });
    const error = await open({ embedder: { model } }).catch((error) => error);
    expect(error).toMatchObject(failure("invalid", says));
    expect(`${error.message}${error.cause.stack}`).not.toContain("hf_");
  });

  test.each([
    ["goes through the proxy", "", 2],
    ["passes the proxy by for a host in no_proxy", "127.0.0.1", 0],
  ])("the download %s, and the token stays with the hub", async (_, no_proxy, hosts) => {
    const { env, requests } = await startHub({ [model]: folderOf() }, { token: "hf_secret" });
    const tunnels = new Set();
    const proxy = createServer().listen(0, "127.0.0.1");
    proxy.on("connect", ({ url }, client) => {
      tunnels.add(url);
      const server = connect(url.split(":")[1], "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
      for (const socket of [client, server]) socket.on("error", () => {});
      client.pipe(server).pipe(client);
    });
    await once(proxy, "listening");
    onTestFinished(() => void proxy.close());
    const http_proxy = `http://127.0.0.1:${proxy.address().port}`;
    const variables = { ...env, ANNALIST_EMBEDDER: "", ANNALIST_MODEL: model, http_proxy, no_proxy };
    const body = 'await ana.remember({ text: "beagle" }); console.log((await ana.recall("dog")).hits.length);';
    expect(await finished(startScript(temporaryFolder(), body, variables))).toEqual({
      stdout: "1\n",
      stderr: "",
      code: 0,
    });
    expect(tunnels.size).toBe(hosts);
    expect(requests.filter(({ server }) => server === "storage")).toMatchObject([{ authorization: undefined }]);
  });
});

describe("a model's settings", () => {
  test.each([
    [{ pooling_mode_mean_tokens: true, pooling_mode_cls_token: false }, [1, 1.5]],
    [{ pooling_mode_mean_tokens: false, pooling_mode_cls_token: true }, [1, 0]],
    [{ pooling_mode: "max" }, [8, 4]],
    [{ pooling_mode: "lasttoken" }, [0, 2]],
  ])("the pooling file %j is followed", async (pooling, vector) => {
    await startHub({ [model]: folderOf({ "1_Pooling/config.json": pooling }) });
    expect(await vectorOf({ model }, "dog tea")).toEqual(vector);
  });

  test("prefixes come from the model's files, and options override them and the pooling", async () => {
    const prompts = { query: "query: ", document: "", passage: "passage: " };
    await startHub({ [model]: folderOf({ "config_sentence_transformers.json": { prompts } }) });
    expect(await vectorOf({ model }, "", "query")).toEqual([1, 2]);
    expect(await vectorOf({ model }, "", "passage")).toEqual([0, 1]);
    expect(await vectorOf({ model, queryPrefix: "tea ", pooling: "max" }, "", "query")).toEqual([1, 4]);
    expect(await vectorOf({ model, passagePrefix: "" }, "", "passage")).toEqual([0.5, 1]);
  });

  test("weights, pooling and prefixes each make another index, and where the model came from does not", async () => {
    const folder = folderOf();
    await startHub({ [model]: folder });
    const plain = await idOf({ folder });
    expect(plain).toMatch(/^onnx:[\da-f]{16}$/);
    expect(await idOf({ model, pooling: "mean", minSimilarity: 0.7 })).toBe(plain);
    const others = [
      { folder: folderOf({}, { scale: 2 }) },
      { folder: folderOf({}, { external: true }) },
      { folder: folderOf({}, { external: true, scale: 2 }) },
      { folder, pooling: "cls" },
      { folder, queryPrefix: "a" },
      { folder, passagePrefix: "a" },
    ];
    expect(new Set([plain, ...(await Promise.all(others.map(idOf)))]).size).toBe(7);
    expect(await idOf("local")).toBe("onnx:all-MiniLM-L6-v2");
  });

  test("minSimilarity sets the cosine that a match must pass", async () => {
    const { ana } = await openEmbedded({ embedder: { folder: folderOf(), minSimilarity: 0.9 } });
    await ana.rememberMany([{ text: "beagle" }, { text: "Plays chess" }]);
    expect(await recalled(ana, "dog")).toEqual(["beagle"]);
    expect(await recalled(ana, "dog", { minSimilarity: 0.2 })).toHaveLength(2);
  });

  test("a layer that is not applied is a warning", async () => {
    const modules = ["Transformer", "Pooling", "Dense"].map((name) => ({ type: `models.${name}` }));
    const warnings = [];
    await open({ embedder: { folder: folderOf({ "modules.json": modules }) } }, (text) => warnings.push(text));
    expect(warnings).toEqual([expect.stringContaining("has a Dense layer, which is not applied")]);
  });

  test.each([
    [{ "1_Pooling/config.json": { pooling_mode: "weightedmean" } }, '"weightedmean", is not supported; set pooling'],
    [{ "config_sentence_transformers.json": { prompts: [] } }, "config_sentence_transformers.json cannot be read"],
    [{ "config.json": {} }, "no hidden_size"],
  ])("the files %j are refused", async (files, says) => {
    await expect(open({ embedder: { folder: folderOf(files) } })).rejects.toMatchObject(failure("invalid", says));
  });

  test.each([
    [{ embedder: { model: "../tiny" } }, {}, "embedder.model: must name a repository"],
    [{ embedder: { model, revision: ".." } }, {}, "embedder.revision: must be a branch"],
    [{ embedder: { model, pooling: "sum" } }, {}, "embedder.pooling"],
    [{ embedder: { model, prefix: "a" } }, {}, 'unknown name "prefix"'],
    [{ embedder: { model: "small", dimensions: 2 } }, {}, "embedder.url"],
    [{ embedder: undefined }, { ANNALIST_MODEL: "tiny" }, "ANNALIST_MODEL: must name a repository"],
    [{ embedder: undefined }, { ANNALIST_MODEL_POOLING: "cls" }, "need ANNALIST_MODEL or ANNALIST_MODEL_DIR"],
    [{ reranker: "remote" }, {}, 'reranker: must be "local"'],
    [{ reranker: {} }, {}, "reranker.rerank: must be a function"],
    [{ reranker: { folder: "absent" } }, {}, "is not a model folder: it lacks config.json"],
    [{}, { ANNALIST_RERANKER: "yes" }, "ANNALIST_RERANKER"],
  ])("%j with the variables %j is refused", async (options, variables, says) => {
    setVariables(variables);
    await expect(openEmbedded(options)).rejects.toMatchObject(failure("invalid", says));
  });
});

describe("a model from a newer exporter", () => {
  test.each([false, true])("IR version 10 loads (weights in a file of their own: %s)", async (external) => {
    await startHub({ [model]: folderOf({}, { irVersion: 10, external }) });
    expect(await vectorOf({ model }, "dog tea")).toEqual([1, 1.5]);
  });

  test("an operator set that the runtime lacks is an error that gives the command to run", async () => {
    await expect(vectorOf({ folder: folderOf({}, { irVersion: 10, opset: 21 }) }, "dog")).rejects.toMatchObject(
      failure("unavailable", "newer than 19; export it with `optimum-cli export onnx --opset 18"),
    );
  });
});

describe("the local reranker", () => {
  const crossEncoder = () => folderOf({}, { crossEncoder: true });

  test("it is off by default, and when chosen it is downloaded on first use and gives logits to blend", async () => {
    const { requests } = await startHub({ [RERANKER]: crossEncoder() });
    expect((await open({})).reranker).toBeUndefined();
    setVariables({ ANNALIST_RERANKER: "local" });
    const { reranker } = await open({});
    expect(requests).toEqual([]);
    expect(reranker.blend).toBe(true);
    expect(await reranker.rerank("dog", ["beagle", "tea"])).toEqual([20, 12]);
  });

  test("a long query gets half of the 512 tokens, and the text the rest", async () => {
    setVariables({ ANNALIST_RERANKER_DIR: crossEncoder() });
    const { reranker } = await open({});
    const markers = 1 + 2 + 2;
    expect(await reranker.rerank("dog ".repeat(900), ["tea ".repeat(900)])).toEqual([254 * 8 - 255 + markers]);
    expect(await reranker.rerank("dog", ["tea ".repeat(900)])).toEqual([8 - 508 + markers]);
  });

  test("if it cannot be downloaded, recall answers without it and says what to do", async () => {
    await startHub({});
    const { ana } = await openEmbedded({ reranker: "local", onWarning() {} });
    await ana.remember({ text: "Likes tea" });
    expect(await ana.recall("tea")).toMatchObject({
      hits: { length: 1 },
      degraded: [{ lacks: "reranker", message: expect.stringContaining("ANNALIST_RERANKER_DIR") }],
    });
  });

  test("an embedder and a cross-encoder are not taken for each other", async () => {
    const { embedder, reranker } = await open({
      embedder: { folder: crossEncoder() },
      reranker: { folder: folderOf() },
    });
    await expect(reranker.rerank("dog", ["tea"])).rejects.toMatchObject(failure("unavailable", "not a cross-encoder"));
    await expect(embedder.embed(["tea"], "query")).rejects.toMatchObject(failure("unavailable", "as an embedder's is"));
  });
});

optional("ANNALIST_TEST_CONVERTED", "Python 3.10+ and 560 MB of downloads", "real models, converted to ONNX", () => {
  beforeAll(() => promisify(execFile)(join(ROOT, "infra/convert-models")), 900_000);
  const serveConverted = (name) => startHub({ [name]: join(ROOT, ".servers/hub", name) });

  test("with the multilingual model, the right fact comes first 8 times in 10 in each language", async () => {
    await serveConverted(MULTILINGUAL);
    const counts = await benchLanguages({ model: MULTILINGUAL }, () => {});
    expect(Object.keys(counts)).toEqual(["en", "es", "de", "zh", "ja"]);
    expect(Object.entries(counts).filter(([, first]) => first < 8)).toEqual([]);
  });

  test("the reranker gives the logits that sentence-transformers gives, whatever else is in the batch", async () => {
    await serveConverted(RERANKER);
    const { reranker } = await open({ reranker: "local" });
    const texts = ["I live in Munich with my family", "I work as a nurse at the hospital"];
    const logits = await reranker.rerank("What's my profession?", texts);
    expect(logits).toEqual([expect.closeTo(-10.123, 3), expect.closeTo(-4.7183, 3)]);
    expect(await reranker.rerank("What's my profession?", texts.slice(1))).toEqual(logits.slice(1));
  });
});
