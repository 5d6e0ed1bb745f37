import { defineConfig, type UserConfig } from "tsdown";

const BUNDLED = [
  // These have hundreds of files, and load several times as fast from one.
  "chrono-node",
  "zod",
  // Installing the client would bring TypeScript, as its peer.
  "@qdrant/js-client-rest",
  "@qdrant/openapi-typescript-fetch",
  // One of its encodings is used, and all of them take 30 MB.
  "gpt-tokenizer-4",
  // Installing the SDK would bring Express and some 80 other packages. These are the ones that its server uses.
  "@modelcontextprotocol/sdk",
  "ajv",
  "ajv-formats",
  "content-type",
  "fast-deep-equal",
  "fast-uri",
  "json-schema-traverse",
  "zod-to-json-schema",
];

// The workspaces are private and are inlined here, so the root is the one package that users install.
const library: UserConfig = {
  entry: {
    index: "packages/annalist/src/index.ts",
    client: "packages/client/src/index.ts",
    langchain: "packages/integrations/src/langchain.ts",
    langgraph: "packages/integrations/src/langgraph.ts",
    llamaindex: "packages/integrations/src/llamaindex.ts",
    "ai-sdk": "packages/integrations/src/ai-sdk.ts",
    cli: "services/cli/src/main.ts",
    // Started by name from the chunk beside it, so every output stays in one folder.
    "model-process": "packages/adapters/src/onnx/model-process.js",
  },
  dts: { eager: true },
  // Since TypeScript 6, a project that does not ask for Node's types does not get them.
  banner: { dts: '/// <reference types="node" />' },
  copy: ({ outDir }) =>
    BUNDLED.map((name) => ({ from: `node_modules/${name}/LICENSE*`, to: `${outDir}/licences/${name}` })),
  fixedExtension: false,
  // Or an unused import of it stays in the declarations, and users do not have its types.
  treeshake: { moduleSideEffects: [{ test: /^better-sqlite3$/, external: true, sideEffects: false }] },
  deps: {
    // Zod stays a dependency, since the declarations import it.
    alwaysBundle: (id, importer) => id === "zod" && !importer?.endsWith(".d.ts"),
    onlyBundle: BUNDLED,
  },
};

const browser: UserConfig = {
  entry: { console: "services/console/src/main.tsx" },
  platform: "browser",
  copy: "services/console/public/*",
  minify: true,
  dts: false,
  banner: "/*! Includes Preact, Zod, eventsource-parser and safe-stable-stringify, each under the MIT licence. */",
  deps: { alwaysBundle: () => true, onlyBundle: ["preact", "zod", "eventsource-parser", "safe-stable-stringify"] },
};

export default defineConfig([library, browser]);
