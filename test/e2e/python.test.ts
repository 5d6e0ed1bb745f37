import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { optional } from "../support/optional.ts";
import { environment, ROOT } from "../support/processes.ts";

optional("ANNALIST_TEST_PYTHON", "Python 3.10+, pip 22.3+ and downloads", "the Python package", () => {
  test("it installs by path, and passes ruff, mypy and pytest", async () => {
    const folder = temporaryFolder();
    const env = environment({ RUFF_NO_CACHE: "true", MYPY_CACHE_DIR: join(folder, "mypy") });
    // On an interrupt, pytest still stops its server.
    const options = { cwd: join(ROOT, "packages/python"), env, timeout: 90_000, killSignal: "SIGINT" };
    /** Gives what the command printed if it fails. */
    const failureOf = (python: string, ...args: string[]) =>
      promisify(execFile)(python, args, options).then(
        () => "",
        ({ message, stdout }) => `${message}${stdout}`,
      );
    const python = join(folder, "venv/bin/python");

    expect(await failureOf("python3", "-m", "venv", "--without-pip", join(folder, "venv"))).toBe("");
    expect(await failureOf("python3", "-m", "pip", "--python", python, "install", "--no-compile", ".[dev]")).toBe("");
    const failures = await Promise.all([
      failureOf(python, "-m", "ruff", "check"),
      failureOf(python, "-m", "ruff", "format", "--diff"),
      failureOf(python, "-m", "mypy", "--strict"),
      failureOf(python, "-B", "-m", "pytest", "-p", "no:cacheprovider"),
    ]);
    expect(failures.join("")).toBe("");
  });
});
