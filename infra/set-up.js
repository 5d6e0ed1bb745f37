// Installs the dependencies if they are missing or older than the lock file, so that a fresh clone needs no first step.

import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const modified = (/** @type {string} */ path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const installed = modified("node_modules/.package-lock.json");
if (installed < modified("package-lock.json")) {
  console.error("Installing dependencies. Where SQLite has to be compiled, this takes a few minutes.");
  execSync(`npm ${installed ? "install" : "ci"} --include=dev`, { stdio: ["ignore", 2, 2] });
}
