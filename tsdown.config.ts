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
  copy: { from: "node_modules/chrono-node/LICENSE.txt", rename: "chrono-node.LICENSE.txt" },
  fixedExtension: false,
  // Or an unused import of it stays in the declarations, and users do not have its types.
  treeshake: { moduleSideEffects: [{ test: /^better-sqlite3$/, external: true, sideEffects: false }] },
  // The date library has several hundred files. As one, it loads six times as fast.
  deps: { onlyBundle: ["chrono-node"] },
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
