import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openStorage } from "@annalist/adapters";
import type { Storage } from "@annalist/engine";
import { expect, onTestFinished } from "vitest";
import { DIRECT } from "../simulation/servers/link.ts";
import { Servers } from "../simulation/servers/servers.ts";
import { emptyCluster, hasCluster } from "./cluster.ts";

// A port's bytes are any Uint8Array, and some drivers give a Buffer.
expect.addEqualityTesters([
  (a, b) => (a instanceof Uint8Array && b instanceof Uint8Array ? Buffer.compare(a, b) === 0 : undefined),
]);

/** A concurrent test passes its own context. */
export function temporaryFolder(context = { onTestFinished }) {
  const dir = mkdtempSync(join(tmpdir(), "annalist-test-"));
  context.onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Connects to one empty store, as often as a test likes: each connection stands for another process. */
export type Connect = (
  model?: { id: string; dimensions: number },
  versions?: object,
  more?: object,
) => Promise<Storage>;

const connecting =
  (settings): Connect =>
  async (model, versions, more) => {
    const storage = await openStorage({ ...settings, ...more, model, versions, cacheBytes: 2 ** 28 });
    onTestFinished(storage.close);
    return storage;
  };

/** The contract suites and the laws run once for each entry here, and know nothing else about it. `cases` sizes a property test. */
export const backends: { name: string; cases: number; create(): Connect }[] = [
  { name: "embedded", cases: 25, create: () => connecting({ dir: temporaryFolder() }) },
  ...(hasCluster ? [{ name: "cluster", cases: 1, create: () => connecting(emptyCluster().options) }] : []),
];

/** The simulation means something only if its servers keep the same contracts. */
export const withSimulated = [
  ...backends,
  {
    name: "simulated",
    create(): Connect {
      const servers = new Servers();
      return async (model) => servers.storage(DIRECT, model);
    },
  },
];
