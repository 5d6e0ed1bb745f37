import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (name: string): string => fileURLToPath(new URL(`packages/${name}/src/index.ts`, import.meta.url));

export default defineConfig({
  resolve: { alias: { "annalist/client": source("client"), annalist: source("annalist") } },
  test: {
    include: ["{packages,services,test}/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // No test may depend on the machine's zone, so they all run far from UTC.
    env: { TZ: "Pacific/Auckland" },
  },
});
