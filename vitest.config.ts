import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const BUILD = "test/support/build.ts";
const FAULTS = "test/cluster/faults.test.ts";
const DRILLS = process.env.FAULTS === "full" ? ["test/faults/*.drill.ts"] : [];

export default defineConfig({
  resolve: {
    alias: [
      { find: /^annalist$/, replacement: `${import.meta.dirname}/packages/annalist/src/index.ts` },
      { find: /^annalist\/client$/, replacement: `${import.meta.dirname}/packages/client/src/index.ts` },
      { find: /^annalist\/(.+)$/, replacement: `${import.meta.dirname}/packages/integrations/src/$1.ts` },
    ],
  },
  test: {
    // As in the build, the date library's many files are loaded as one.
    deps: { optimizer: { ssr: { enabled: true, include: ["chrono-node"] } } },
    projects: [
      { extends: true, test: { name: "unit", include: ["{packages,services}/*/src/**/*.test.ts"] } },
      {
        extends: true,
        test: { name: "all", include: ["test/**/*.test.ts"], exclude: [FAULTS, "**/node_modules"], globalSetup: BUILD },
      },
      // Restarting the servers would disturb every other suite, so that one runs last and alone.
      {
        extends: true,
        test: { name: "faults", include: [FAULTS, ...DRILLS], globalSetup: BUILD, sequence: { groupOrder: 1 } },
      },
    ],
    // Many tests wait for a process or a timeout, so one worker more than there are cores keeps them all busy.
    maxWorkers: availableParallelism() + 1,
    // To load the source again for each file would take a sixth of the run.
    isolate: false,
    testTimeout: 180_000,
    hookTimeout: 30_000,
    // No test may depend on the machine's zone, so they all run far from UTC, and their stores in it.
    env: { TZ: "Pacific/Auckland", ANNALIST_TIME_ZONE: "UTC" },
  },
});
