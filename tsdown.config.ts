import { defineConfig, type UserConfig } from "tsdown";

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
  copy: [
    { from: "node_modules/chrono-node/LICENSE.txt", rename: "chrono-node.LICENSE.txt" },
    { from: "node_modules/zod/LICENSE", rename: "zod.LICENSE.txt" },
  ],
  fixedExtension: false,
  // Or an unused import of it stays in the declarations, and users do not have its types.
  treeshake: { moduleSideEffects: [{ test: /^better-sqlite3$/, external: true, sideEffects: false }] },
  // These have hundreds of files, and load several times as fast from one. The declarations still import Zod's.
  deps: {
    alwaysBundle: (id, importer) => id === "zod" && !importer?.endsWith(".d.ts"),
    onlyBundle: ["chrono-node", "zod"],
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
