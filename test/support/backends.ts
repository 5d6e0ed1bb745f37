import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sqliteStorage } from "@annalist/adapters";
import type { Storage } from "@annalist/engine";
import { onTestFinished } from "vitest";

export function temporaryFolder() {
  const dir = mkdtempSync(join(tmpdir(), "annalist-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Connects to one empty store, as often as a test likes: each connection stands for another process. */
export type Connect = (model?: string) => Promise<Storage>;

/** The contract suites and the laws run once for each entry here, and know nothing else about it. */
export const backends: { name: string; create(): Connect }[] = [
  {
    name: "embedded",
    create() {
      const dir = temporaryFolder();
      return async (model) => {
        const storage = await sqliteStorage(dir, { model, cacheBytes: 2 ** 28 });
        onTestFinished(storage.close);
        return storage;
      };
    },
  },
];
