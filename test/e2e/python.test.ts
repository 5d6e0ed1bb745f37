import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { z } from "zod";
import { method } from "../../infra/python/methods.ts";
import { MODULE_FILE, pythonModule } from "../../infra/python/module.ts";
import { Types } from "../../infra/python/types.ts";
import { temporaryFolder } from "../support/backends.ts";
import { optional } from "../support/optional.ts";
import { environment, ROOT } from "../support/processes.ts";

const PACKAGE = join(ROOT, "packages/python");
const PINS = join(PACKAGE, "constraints.txt");
const EXTRAS = "dev,langchain,langgraph,openai-agents";

test("the generated Python module is current", () => {
  expect(readFileSync(MODULE_FILE, "utf8"), "Run `npm run generate`.").toBe(pythonModule());
});

test("a declaration alone gives a typed Python method", () => {
  const declaration = {
    role: "read",
    summary: "Count up to `maxCount`.",
    input: z.object({ maxCount: z.int().optional(), from: z.string() }),
    output: z.object({ count: z.int() }),
  } as const;
  expect(method(new Types(), "countAll", declaration).split("\n")).toEqual([
    "    @operation(_requests.read)",
    "    def count_all(self, from_: str, *, max_count: int | None = None) -> _CountAll:",
    '        """Count up to `max_count`."""',
  ]);
});

optional("ANNALIST_TEST_PYTHON", "Python 3.11+, pip 22.3+ and downloads", "the Python package", () => {
  test("it installs by path, with pinned dependencies, and passes ruff, mypy and pytest", async () => {
    const folder = temporaryFolder();
    const env = environment({
      // Unlike the command line's options, these also reach the build backend. Newer pips read the second for that.
      PIP_CONSTRAINT: pathToFileURL(PINS).href,
      PIP_BUILD_CONSTRAINT: pathToFileURL(PINS).href,
      RUFF_NO_CACHE: "true",
      MYPY_CACHE_DIR: join(folder, "mypy"),
    });
    // On an interrupt, pytest still stops its server.
    const options = { cwd: PACKAGE, env, timeout: 180_000, killSignal: "SIGINT" };
    /** Gives what the command printed if it fails. */
    const failureOf = (python: string, ...args: string[]) =>
      promisify(execFile)(python, args, options).then(
        () => "",
        ({ message, stdout }) => `${message}${stdout}`,
      );
    const python = join(folder, "venv/bin/python");
    const pip = ["-m", "pip", "--python", python];

    expect(await failureOf("python3", "-m", "venv", "--without-pip", join(folder, "venv"))).toBe("");
    expect(await failureOf("python3", ...pip, "install", "--no-compile", `.[${EXTRAS}]`)).toBe("");
    const { stdout } = await promisify(execFile)("python3", [...pip, "freeze", "--exclude", "annalist"], options);
    const pins = readFileSync(PINS, "utf8").split("\n");
    expect(stdout.split("\n").filter((installed) => !pins.includes(installed))).toEqual([]);

    // What one process compiles, the next one finds, and none of it lands in the repository.
    env.PYTHONPYCACHEPREFIX = join(folder, "bytecode");
    const failures = await Promise.all([
      failureOf(python, "-m", "ruff", "check"),
      failureOf(python, "-m", "ruff", "format", "--diff"),
      failureOf(python, "-m", "mypy", "--strict"),
      failureOf(python, "-m", "pytest", "-p", "no:cacheprovider"),
    ]);
    expect(failures.join("")).toBe("");
  }, 360_000);
});
