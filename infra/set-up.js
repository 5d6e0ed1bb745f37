// Installs the dependencies if they are missing or older than the lock file, so that a fresh clone needs no first step.

import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const modified = (/** @type {string} */ path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// pnpm sees to that itself, before it runs a script.
const byPnpm = modified("node_modules/.modules.yaml") > 0;
const installed = modified("node_modules/.package-lock.json");
if (!byPnpm && installed < modified("package-lock.json")) {
  console.error("Installing dependencies.");
  const flags = "--include=dev --ignore-scripts --no-audit --no-fund --loglevel=error";
  execSync(`npm ${installed ? "install" : "ci"} ${flags}`, { stdio: ["ignore", 2, 2] });
}
