// Imports point down: services → annalist → adapters, transfer → engine → core.
const MAY_IMPORT = {
  "packages/core": [],
  "packages/engine": ["core"],
  "packages/adapters": ["engine", "core"],
  "packages/transfer": ["engine", "core"],
  "packages/annalist": ["adapters", "transfer", "engine", "core"],
  "packages/client": ["core"],
  "packages/integrations": ["core"],
  services: ["annalist", "client", "core"],
};

// The same within core, by room.
const ROOM_MAY_IMPORT = {
  text: [],
  model: ["text"],
  decide: ["model"],
  recall: ["model", "text"],
  policy: ["recall", "model", "text"],
  api: ["policy", "recall", "model"],
  tools: ["api", "model"],
};

module.exports = {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([layer, below]) => ({
      name: `${layer} imports only downwards`,
      severity: "error",
      from: { path: `^${layer}/` },
      to: {
        path: "^(packages|services|test)/",
        pathNot: [`^${layer}/`, ...below.map((name) => `^packages/${name}/`)],
      },
    })),
    ...Object.entries(ROOM_MAY_IMPORT).map(([room, below]) => ({
      name: `core's ${room} imports only downwards`,
      severity: "error",
      from: { path: `^packages/core/src/${room}/` },
      to: { path: "^packages/core/src/", pathNot: [room, ...below].map((name) => `^packages/core/src/${name}/`) },
    })),
    {
      name: "the console has only the public HTTP API",
      severity: "error",
      from: { path: "^services/console/" },
      to: { path: "^(packages|services)/", pathNot: "^(services/console|packages/client|packages/core)/" },
    },
    {
      name: "core, the client and the console need nothing of Node",
      severity: "error",
      from: { path: "^(packages/(core|client)|services/console)/" },
      to: { dependencyTypes: ["core"] },
    },
    {
      name: "only adapters name a vendor",
      severity: "error",
      from: { pathNot: "^packages/adapters/" },
      to: {
        path: "node_modules/(@photostructure/|onnxruntime-|@huggingface/|@eventstore/|@qdrant/|mongodb/|kafkajs/|@secretlint/)",
      },
    },
    { name: "no cycles", severity: "error", from: {}, to: { circular: true } },
    { name: "every import resolves", severity: "error", from: {}, to: { couldNotResolve: true } },
  ],
  options: {
    exclude: "\\.test\\.ts$",
    doNotFollow: "node_modules",
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
