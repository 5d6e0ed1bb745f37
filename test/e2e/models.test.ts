import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { openModels } from "../../packages/annalist/src/models.ts";
import { benchLanguages } from "../bench/languages.ts";
import { temporaryFolder } from "../support/backends.ts";
import { COMMIT, setVariables, startHub } from "../support/hub.ts";
import { withModel } from "../support/optional.ts";
import { CLI, finished, serve, startNode, startScript } from "../support/processes.ts";
import { failure, openEmbedded, recalled } from "../support/stores.ts";
import { denseLayer, folderWith, tinyBert, tinyModel } from "../support/tiny-model.ts";

const RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2";
const model = "acme/tiny";

async function open(options) {
  const models = await openModels({ embedder: "none", ...options }, () => {});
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

const modules = (...paths) =>
  ["0_Transformer", "1_Pooling", ...paths].map((path) => ({ path, type: `models.${path.slice(2)}` }));

const withLayers = (layers, ...paths) =>
  folderWith({ ...tinyModel(), ...layers, "modules.json": JSON.stringify(modules(...paths)) });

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
    await opening(model).toMatchObject(failure("invalid", /no onnx\/model.onnx for acme\/tiny.*save_pretrained/));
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
    expect(await idOf("local")).toBe("onnx:all-MiniLM-L6-v2-int8");
  });

  test("minSimilarity sets the cosine that a match must pass", async () => {
    const { ana } = await openEmbedded({ embedder: { folder: folderOf(), minSimilarity: 0.9 } });
    await ana.rememberMany([{ text: "beagle" }, { text: "Plays chess" }]);
    expect(await recalled(ana, "dog")).toEqual(["beagle"]);
    expect(await recalled(ana, "dog", { minSimilarity: 0.2 })).toHaveLength(2);
  });

  test("a model that does not say how it pools is refused with the remedy, unless the pooling is set", async () => {
    const folder = folderOf({ "1_Pooling/config.json": undefined });
    await startHub({ [model]: folder });
    for (const embedder of [{ folder }, { model }]) {
      await expect(open({ embedder })).rejects.toMatchObject(
        failure("invalid", /how it pools.*ANNALIST_MODEL_POOLING.*queryPrefix.*save_pretrained/),
      );
      expect(await vectorOf({ ...embedder, pooling: "cls" }, "dog")).toEqual([1, 0]);
    }
  });

  test("Dense layers are applied in order, and set the dimensions and the index", async () => {
    const first = denseLayer(
      "2_Dense",
      [
        [2, 0],
        [0, 2],
      ],
      [1, -2],
    );
    const second = denseLayer(
      "3_Dense",
      [
        [1, 0],
        [0, 1],
        [-1, 1],
      ],
      undefined,
      "Tanh",
    );
    const folder = withLayers({ ...first, ...second }, "2_Dense", "3_Dense", "4_Normalize");
    await startHub({ [model]: folder });
    expect(await vectorOf({ model }, "dog tea")).toEqual([3, 1, -2].map((sum) => Math.fround(Math.tanh(sum))));
    expect((await open({ embedder: { folder } })).embedder).toMatchObject({ dimensions: 3, id: await idOf({ model }) });
    const others = [folder, withLayers(first, "2_Dense"), folderOf()];
    expect(new Set(await Promise.all(others.map((folder) => idOf({ folder })))).size).toBe(3);
  });

  test.each([
    [{ "2_Dense/model.safetensors": undefined }, /needs 2_Dense.config.json and 2_Dense.model.safe.*save_pretrained/],
    [{ "2_Dense/model.safetensors": "cut" }, "2_Dense/model.safetensors cannot be read"],
    [denseLayer("2_Dense", [[1, 1]], [0], "ReLU"), "must be Tanh or Identity"],
  ])("a Dense layer that cannot be applied is refused (%#)", async (files, says) => {
    const folder = withLayers({ ...denseLayer("2_Dense", [[1, 1]]), ...files }, "2_Dense");
    await expect(open({ embedder: { folder } })).rejects.toMatchObject(failure("invalid", says));
  });

  test.each([{ n_embd: 2 }, { d_model: 2 }, { dim: 2 }, {}])("the config %j gives its dimensions", async (config) => {
    const folder = folderOf({ "config.json": config });
    await startHub({ [model]: folder });
    for (const embedder of [{ folder }, { model }]) expect((await open({ embedder })).embedder.dimensions).toBe(2);
  });

  test.each(["embedding_dimension", "word_embedding_dimension"])("%s spares opening the weights", async (name) => {
    const files = { "config.json": { d_model: 2 }, "1_Pooling/config.json": { pooling_mode: "cls", [name]: 2 } };
    const { requests } = await startHub({ [model]: folderOf(files) });
    expect((await open({ embedder: { model } })).embedder.dimensions).toBe(2);
    expect(requests.filter(({ server }) => server === "storage")).toEqual([]);
  });

  test.each([
    [{ "1_Pooling/config.json": { pooling_mode: "weightedmean" } }, '"weightedmean", is not supported; set pooling'],
    [{ "config_sentence_transformers.json": { prompts: [] } }, "config_sentence_transformers.json cannot be read"],
    [{ "modules.json": modules("2_LayerNorm") }, "its modules are Transformer, Pooling, LayerNorm"],
    [{ "modules.json": modules("2_Normalize", "3_Dense") }, "in that order"],
    [{ "modules.json": [{ type: "Dense", path: "../other" }] }, "modules.json cannot be read"],
    [
      {
        "1_Pooling/config.json": { pooling_mode: "mean", include_prompt: false },
        "config_sentence_transformers.json": { prompts: { query: "query: " } },
      },
      "leaves the prefix out",
    ],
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

describe("a model with no ONNX file", () => {
  test("it runs from its safetensors, also after its graph is damaged, and from a copy of its folder", async () => {
    const { env } = await startHub({ [model]: folderWith(tinyBert()) });
    const folder = join(env.ANNALIST_CACHE_DIR, "models", model, "main");
    // The mean of [CLS], dog, beagle and [SEP].
    const vector = [expect.closeTo(1), expect.closeTo(-1.5)];
    expect(await vectorOf({ model }, "dog beagle")).toEqual(vector);
    writeFileSync(join(folder, "model.annalist.onnx"), "damaged");
    expect(await vectorOf({ model }, "dog beagle")).toEqual(vector);
    expect(await vectorOf({ folder }, "dog beagle")).toEqual(vector);
    const [named, copied] = [await open({ embedder: { model } }), await open({ embedder: { folder } })];
    expect(copied.embedder.id).toBe(named.embedder.id);
  });

  test("another architecture is refused before its weights are fetched", async () => {
    const { requests } = await startHub({ [model]: folderWith(tinyBert({ model_type: "mpnet" })) });
    await expect(open({ embedder: { model } })).rejects.toMatchObject(
      failure("invalid", /architecture.*save_pretrained/),
    );
    expect(requests.filter(({ server }) => server === "storage")).toEqual([]);
  });
});

describe("a model from a newer exporter", () => {
  test.each([false, true])("IR version 10 loads (weights in a file of their own: %s)", async (external) => {
    await startHub({ [model]: folderOf({}, { irVersion: 10, external }) });
    expect(await vectorOf({ model }, "dog tea")).toEqual([1, 1.5]);
  });

  test("operator set 20 loads, with its Gelu", async () => {
    const folder = folderOf({}, { irVersion: 10, opset: 20, last: "Gelu" });
    expect(await vectorOf({ folder, pooling: "cls" }, "dog")).toEqual([expect.closeTo(0.8413, 4), 0]);
  });

  test.each([
    [{ model_type: "qwen3" }, [0, 2]],
    [{ model_type: "xlm-roberta", pad_token_id: 1 }, [7, 0]],
  ])("position_ids count as the model %j counts", async (config, third) => {
    const folder = folderOf({ "config.json": config }, { rowsBy: "position_ids" });
    expect(await vectorOf({ folder, pooling: "lasttoken" }, "tea")).toEqual(third);
  });

  test("an operator set that the runtime lacks is an error that gives the command to run", async () => {
    await expect(vectorOf({ folder: folderOf({}, { irVersion: 10, opset: 21 }) }, "dog")).rejects.toMatchObject(
      failure("unavailable", /newer than 20; export it .*SentenceTransformer.*save_pretrained/),
    );
  });
});

describe("a damaged cache", () => {
  const zeroed = (bytes) => bytes.fill(0, (bytes.length / 2 - 8) >> 0, (bytes.length / 2 + 8) >> 0);
  const damage = (path, change) => writeFileSync(path, change(readFileSync(path)));

  async function cached(name = model, folder = folderOf({}, { external: true })) {
    const hub = await startHub({ [name]: folder });
    return { ...hub, folder, at: (file) => join(hub.env.ANNALIST_CACHE_DIR, "models", name, "main", file) };
  }

  test.each([
    ["onnx/model.onnx.data", zeroed],
    ["onnx/model.onnx", (bytes) => bytes.subarray(0, 50)],
    ["tokenizer.json", (bytes) => String(bytes).replace("dog", "dig")],
    ["1_Pooling/config.json", (bytes) => String(bytes).replace("mean", "max")],
    ["config.json", () => ""],
  ])("%s alone is fetched again, from the pinned commit", async (file, change) => {
    const { at, requests } = await cached();
    await vectorOf({ model }, "dog");
    damage(at(file), change);
    requests.length = 0;
    expect(await vectorOf({ model }, "dog tea")).toEqual([1, 1.5]);
    expect([...new Set(requests.map(({ url }) => url))]).toEqual([`/${model}/resolve/${COMMIT}/${file}`]);
  });

  test("a damaged record of the commit is made again", async () => {
    const { at } = await cached();
    await vectorOf({ model }, "dog");
    damage(at("release.json"), zeroed);
    expect(await vectorOf({ model }, "dog tea")).toEqual([1, 1.5]);
  });

  test("a record that lists only weights needs no hub, unless a setting is damaged", async () => {
    const { at, requests } = await cached(model, folderOf());
    await vectorOf({ model }, "dog");
    const release = JSON.parse(readFileSync(at("release.json")));
    const earlier = JSON.stringify({ ...release, files: { "onnx/model.onnx": release.files["onnx/model.onnx"] } });
    writeFileSync(at("release.json"), earlier);
    requests.length = 0;
    expect(await vectorOf({ model }, "dog tea")).toEqual([1, 1.5]);
    expect(requests).toEqual([]);

    writeFileSync(at("release.json"), earlier);
    damage(at("tokenizer.json"), zeroed);
    expect(await vectorOf({ model }, "dog tea")).toEqual([1, 1.5]);
    expect(requests.filter(({ url }) => !url.includes(COMMIT))).toEqual([]);
  });

  test("damage that comes while a store is open does not reach the processes that start later", async () => {
    const { at } = await cached();
    const { embedder } = await open({ embedder: { model } });
    const [vector] = await embedder.embed(["dog tea"], "query");
    damage(at("onnx/model.onnx.data"), zeroed);
    expect(await embedder.embed(Array(40).fill("dog tea"), "passage")).toEqual(Array(40).fill(vector));
  });

  test("if the file cannot be fetched again, recall says that it used keywords only", async () => {
    const { at, folder } = await cached();
    await vectorOf({ model }, "dog");
    damage(at("onnx/model.onnx.data"), zeroed);
    rmSync(folder, { recursive: true });
    const { ana } = await openEmbedded({ embedder: { model }, onWarning() {} });
    await ana.remember({ text: "Likes tea" });
    expect(await ana.recall("tea")).toMatchObject({ hits: { length: 1 }, degraded: [{ lacks: "embeddings" }] });
  });

  test("the reranker's weights are fetched again too", async () => {
    const { env } = await startHub({ [RERANKER]: folderOf({}, { crossEncoder: true, external: true }) });
    const scores = async () => (await open({ reranker: "local" })).reranker.rerank("dog", ["beagle"]);
    await scores();
    const folder = join(env.ANNALIST_CACHE_DIR, "models", RERANKER);
    damage(join(folder, readdirSync(folder)[0], "onnx/model.onnx.data"), zeroed);
    expect(await scores()).toEqual([20]);
  });
});

describe("a platform that cannot run the runtime (simulated)", () => {
  test.each([
    [
      "Alpine",
      'Object.defineProperty(process, "platform", { value: "linux" }); process.report.getReport = () => ({ header: {} })',
    ],
    ["no binary for .* on s390x", 'Object.defineProperty(process, "arch", { value: "s390x" })'],
    ["GLIBC_2.27 not found", 'process.dlopen = () => { throw new Error("GLIBC_2.27 not found") }'],
  ])("recall uses keywords, nothing is downloaded, and the message says %j", async (cause, code) => {
    const { requests } = await startHub({});
    setVariables({ NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(code)}` });
    const warnings = [];
    const { memory, ana } = await openEmbedded({ embedder: "local", onWarning: (text) => warnings.push(text) });
    await ana.remember({ text: "Likes tea" });
    await memory.catchUp();
    expect(await ana.recall("tea")).toMatchObject({ hits: { length: 1 }, degraded: [{ lacks: "embeddings" }] });
    expect(warnings).toEqual([expect.stringMatching(new RegExp(`${cause}.*keywords only.*ANNALIST_EMBEDDER_URL`))]);
    const { reranker } = await open({ reranker: "local" });
    await expect(reranker.rerank("dog", ["tea"])).rejects.toThrow(new RegExp(`${cause}.*ANNALIST_RERANKER=none`));
    expect(requests).toEqual([]);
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

withModel("real models, from the hub", () => {
  test("by default, the right memory is among the first three at least 11 times in 16 in each language", async () => {
    const counts = await benchLanguages("local", () => {});
    expect(Object.keys(counts)).toHaveLength(8);
    expect(Object.entries(counts).filter(([, { inThree }]) => inThree < 11)).toEqual([]);
  }, 600_000);

  test("the multilingual model gives the vectors that sentence-transformers gives", async () => {
    const { embedder } = await open({ embedder: "local" });
    // The last is longer than the window of a local layer.
    const long = Array.from({ length: 24 }, (_, index) => `Satz Nummer ${index} handelt von Hunden.`).join(" ");
    const vectors = await embedder.multilingual.embed(["我对花生过敏，不能吃花生酱。", "ฉันแพ้ถั่วลิสง", long]);
    const starts = [
      [-0.02925, -0.03723, 0.01776, 0.00091],
      [-0.05237, 0.04567, 0.00133, 0.01063],
      [-0.04575, -0.03179, -0.01389, -0.03259],
    ];
    expect(vectors.map((vector) => [...vector.slice(0, 4)].map((value) => value / Math.hypot(...vector)))).toEqual(
      starts.map((start) => start.map((value) => expect.closeTo(value, 4))),
    );
  }, 600_000);

  test("the reranker gives the logits that sentence-transformers gives, whatever else is in the batch", async () => {
    const { reranker } = await open({ reranker: "local" });
    const texts = ["I live in Munich with my family", "I work as a nurse at the hospital"];
    const logits = await reranker.rerank("What's my profession?", texts);
    expect(logits).toEqual([expect.closeTo(-10.123, 3), expect.closeTo(-4.7183, 3)]);
    expect(await reranker.rerank("What's my profession?", texts.slice(1))).toEqual(logits.slice(1));
  }, 600_000);
});
