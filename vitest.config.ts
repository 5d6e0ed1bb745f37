import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  resolve: { alias: { annalist: fileURLToPath(new URL("packages/annalist/src/index.ts", import.meta.url)) } },
  test: {
    include: ["{packages,services,test}/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // No test may depend on the machine's zone, so they all run far from UTC.
    env: { TZ: "Pacific/Auckland" },
  },
});
