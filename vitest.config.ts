import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (name: string): string => fileURLToPath(new URL(`packages/${name}/src/index.ts`, import.meta.url));

const FAULTS = "test/cluster/faults.test.ts";

export default defineConfig({
  resolve: { alias: { "annalist/client": source("client"), annalist: source("annalist") } },
  test: {
    // Restarting the servers would disturb every other suite, so that one runs last and alone.
    projects: [
      {
        extends: true,
        test: { name: "all", include: ["{packages,services,test}/**/*.test.ts"], exclude: [FAULTS, "**/node_modules"] },
      },
      { extends: true, test: { name: "faults", include: [FAULTS], sequence: { groupOrder: 1 } } },
    ],
    // The default leaves a core idle, which on a machine with two is half of it.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 30_000,
    // No test may depend on the machine's zone, so they all run far from UTC.
    env: { TZ: "Pacific/Auckland" },
  },
});
