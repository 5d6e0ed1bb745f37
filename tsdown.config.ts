import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig, type Rolldown, type UserConfig } from "tsdown";

// Whatever the source imports from `devDependencies` is bundled. CONTRIBUTING.md says why each of those is.

/** The MCP server has these inside it, without their licences. */
const VENDORED = ["ajv", "ajv-formats", "content-type", "fast-deep-equal", "fast-uri", "json-schema-traverse"];

/** Copies the licence of every package that is bundled. */
const licences: Rolldown.Plugin = {
  name: "licences",
  generateBundle(_, bundle) {
    const modules = Object.values(bundle).flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
    const packages = modules.flatMap(
      (id) => id.replaceAll("\\", "/").match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
    );
    for (const folder of new Set([...packages, ...VENDORED.map((name) => `node_modules/${name}`)])) {
      const read = (file: string): string => readFileSync(join(folder, file), "utf8");
      const { name, version, license } = JSON.parse(read("package.json"));
      const texts = readdirSync(folder)
        .filter((file) => /^(licen[cs]e|notice)/i.test(file))
        .map(read);
      const source = [`${name} ${version} (${license})`, ...texts].join("\n\n");
      this.emitFile({ type: "asset", fileName: `licences/${name}-${version}.txt`, source });
    }
  },
};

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
    // Started by name from the chunk beside it, so those two stay in one folder.
    "model-process": "packages/adapters/src/onnx/model-process.js",
  },
  dts: { eager: true },
  // Since TypeScript 6, a project that does not ask for Node's types does not get them.
  banner: { dts: '/// <reference types="node" />' },
  plugins: [licences],
  // Its CommonJS build has variables whose names clash with those that the bundler makes up.
  alias: {
    "@opentelemetry/semantic-conventions": join(
      import.meta.dirname,
      "node_modules/@opentelemetry/semantic-conventions/dist/index.mjs",
    ),
  },
  copy: "node_modules/@photostructure/sqlite/prebuilds",
  outputOptions: {
    // Each file that is loaded adds to the start of a command, and to an agent's wait for its hook at every prompt.
    codeSplitting: {
      groups: [
        { name: "hook", test: /agents.src.(store-dir|hooks.(hook|wire|faults))\.ts$/ },
        // A `.d.ts` file that is put in a group is lost from the package's types.
        { name: "declarations", test: /packages.core.src.api.[\w-]+\.ts$/ },
      ],
    },
    // SQLite's driver looks for its binaries in the folder above its own.
    chunkFileNames: ({ facadeModuleId }) =>
      `${facadeModuleId?.includes("@photostructure") ? "sqlite/" : ""}[name]-[hash].js`,
  },
  fixedExtension: false,
  deps: {
    // Zod stays a dependency, since the declarations import it.
    alwaysBundle: (id, importer) => /^zod($|\/)/.test(id) && !importer?.endsWith(".d.ts"),
    onlyBundle: false,
  },
};

const browser: UserConfig = {
  entry: { console: "services/console/src/main.tsx" },
  platform: "browser",
  copy: "services/console/public/*",
  minify: true,
  dts: false,
  banner:
    "/*! Includes Preact, Zod, eventsource-parser and safe-stable-stringify, each under the MIT licence, and the OpenTelemetry API, under Apache 2.0. */",
  deps: {
    alwaysBundle: () => true,
    onlyBundle: ["preact", "zod", "eventsource-parser", "safe-stable-stringify", "@opentelemetry/api"],
  },
};

export default defineConfig([library, browser]);
