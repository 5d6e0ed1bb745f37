import { execFile, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { build } from "tsdown";
import { expect, test } from "vitest";
import { commandLine } from "../../infra/reference/command-line.ts";
import { temporaryFolder } from "../support/backends.ts";
import { optional } from "../support/optional.ts";
import { built, CLI, environment, finished, ROOT, startNode } from "../support/processes.ts";
import { startService } from "../support/service.ts";
import { startUpstream } from "../support/upstream.ts";

const inDocs = readdirSync(join(ROOT, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"));
const pages = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", ...inDocs.map((name) => `docs/${name}`)];

const read = (page) => readFileSync(join(ROOT, page), "utf8");

/** A page's code blocks in one language, as one text. */
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "gms"))].map(([, code]) => code).join("\n");

/** A project that has the package's dependencies. */
function newProject() {
  const cwd = temporaryFolder();
  symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"), "junction");
  return cwd;
}

const fromBuild = (_, name = "index") => `from "${built(name)}"`;
const NPX = `npx() { test "$1" = annalist; shift; "${process.execPath}" "${CLI}" "$@"; }`;

for (const page of pages) {
  const [ts, js, script] = ["ts", "js", "sh"].map((language) => blocks(page, language));
  const programs = [
    { program: ts, file: "page.mts", flags: ["--import", "tsx"] },
    { program: js, file: "page.mjs", flags: [] },
  ].filter(({ program }) => program);

  if (programs.length === 0 && !script) continue;
  if (script.includes("curl") && spawnSync("curl", ["--version"]).error && !process.env.ANNALIST_TEST_ALL) {
    process.stderr.write(`Skipped the examples in ${page}: they need curl. Install it to enable them.\n`);
    continue;
  }

  test(`the examples in ${page} run, and print what their comments say`, async () => {
    const cwd = newProject();
    const proxying = (ts + js).includes("/openai/v1") ? { ANNALIST_UPSTREAM_URL: (await startUpstream()).url } : {};
    const service =
      read(page).includes("ANNALIST_URL") && (await startService({ dir: join(cwd, ".annalist"), env: proxying }));
    // A hook's resident process ends with its socket, which is removed with this folder.
    const env = { XDG_RUNTIME_DIR: cwd, ...(service && { ANNALIST_URL: service.url, ANNALIST_TOKEN: service.admin }) };
    for (const { program, file, flags } of programs) {
      writeFileSync(join(cwd, file), program.replace(/from "annalist(?:\/([\w-]+))?"/g, fromBuild));
      const said = [...program.matchAll(/^console\.log\(.*\); \/\/ (.*)$/gm)].map(([, line]) => `${line}\n`).join("");
      expect(await finished(startNode([...flags, file], { cwd, env }))).toEqual({ stdout: said, stderr: "", code: 0 });
    }
    const { stderr } = await promisify(execFile)("sh", ["-ec", `${NPX}\n${script}`], { cwd, env: environment(env) });
    expect(stderr).toBe("");
  });
}

optional("ANNALIST_TEST_TYPES", "half a minute to build the declarations", "the examples in TypeScript", () => {
  test("pass `tsc --strict` against the package's declarations", async () => {
    const cwd = newProject();
    await build({ outDir: join(cwd, "dist"), dts: { eager: true, emitDtsOnly: true }, copy: [], logLevel: "error" });
    // Beside this file, `annalist` is found through the package's own `exports`.
    copyFileSync(join(ROOT, "package.json"), join(cwd, "package.json"));
    const files = pages.map((page) => {
      const file = `${page.replaceAll("/", "-")}.mts`;
      writeFileSync(join(cwd, file), blocks(page, "ts"));
      return file;
    });
    const tsc = [join(ROOT, "node_modules/typescript/bin/tsc"), "--strict", "--module", "nodenext", "--skipLibCheck"];
    expect(await finished(startNode([...tsc, "--noEmit", ...files], { cwd }))).toEqual({
      stdout: "",
      stderr: "",
      code: 0,
    });
  });
});

/** The lines of a page's `console` blocks that a user types. Those are not run. */
const typedIn = (page) =>
  blocks(page, "console")
    .replaceAll("\\\n", "")
    .match(/(?<=^\$ ).*/gm) ?? [];

test("commands start with `npx annalist`, since an installed package is not on the path", () => {
  const commands = pages.flatMap((page) =>
    [...typedIn(page), ...blocks(page, "sh").split("\n")].map((line) => ({ page, line })),
  );
  expect(commands.filter(({ line }) => line.includes("npx annalist "))).not.toEqual([]);
  expect(commands.filter(({ line }) => /(^|[|;&(])\s*(\w+=[^\s(]* +)*annalist /.test(line))).toEqual([]);
});

test("the commands that are shown and not run exist, and take their flags", async () => {
  const shown = pages.flatMap(typedIn).flatMap((line) => line.match(/(?<=npx annalist )[^|;&#]*/) ?? []);
  expect(shown).not.toEqual([]);
  const program = await commandLine();
  for (const line of shown) {
    const path = (it) => (it.parent === program ? it.name() : `${it.parent.name()} ${it.name()}`);
    const command = program.commands
      .flatMap((it) => (it.commands.length > 0 ? it.commands : it))
      .find((it) => `${line} `.startsWith(`${path(it)} `));
    const help = `${command?.helpInformation()} --dir --json --help `;
    const unknown = line.match(/(?<= )--[\w-]+/g)?.filter((flag) => !help.includes(`${flag} `)) ?? [];
    expect({ line, exists: Boolean(command), unknown }).toEqual({ line, exists: true, unknown: [] });
  }
});

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(path) {
  const headings = readFileSync(path, "utf8").match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every link between pages leads to a file, and to a heading if it names one", () => {
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)].map(([link, file, anchor]) => {
      const path = join(ROOT, file ? join(dirname(page), file) : page);
      return { name: `${page} ${link}`, leads: existsSync(path) && (!anchor || anchorsOf(path).includes(anchor)) };
    }),
  );
  expect(links.length).toBeGreaterThan(pages.length);
  expect(links.filter(({ leads }) => !leads)).toEqual([]);
});
