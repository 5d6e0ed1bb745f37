import { execFile } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { tool } from "../../infra/programs.ts";
import { temporaryFolder } from "./backends.ts";

const NODE = `node-${process.platform}-${process.arch}`;
const PNPM = `@pnpm/exe.${process.platform}-${process.arch}`;

/** The oldest Node and npm that are supported, the newest, and pnpm. */
export const INSTALLERS = [
  { node: "20.19.0", manager: "npm", version: "10" },
  { node: "26", manager: "npm", version: "12" },
  { node: "26", manager: "pnpm", version: "12" },
];

/** A user's shell has none of the settings that npm passes to this project's scripts. */
export const userEnvironment = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|ANNALIST_(?!CACHE_DIR))/.test(name)));

export function runner(cwd, env = userEnvironment()) {
  return async (command, ...args) => (await promisify(execFile)(command, args, { cwd, env })).stdout;
}

/** A program from an npm package, which is downloaded once. */
export async function program(name, version, path) {
  const folder = tool(`${name.replace("/", "-")}-${version}`);
  if (!existsSync(join(folder, "node_modules", name, path))) {
    mkdirSync(folder, { recursive: true });
    await runner(folder)("npm", "install", "--prefix", ".", "--ignore-scripts", `${name}@${version}`);
  }
  return join(folder, "node_modules", name, path);
}

/** The environment of a user who has this Node and package manager, and whose compilers all fail. */
export async function environmentOf({ node, manager, version }) {
  const bin = temporaryFolder();
  symlinkSync(await program(NODE, node, "bin/node"), join(bin, "node"));
  symlinkSync(await program("npm", manager === "npm" ? version : "12", "bin/npm-cli.js"), join(bin, "npm"));
  if (manager === "pnpm") symlinkSync(await program(PNPM, version, "pnpm"), join(bin, "pnpm"));
  for (const compiler of ["cc", "c++", "gcc", "g++", "clang", "clang++", "make"]) {
    writeFileSync(join(bin, compiler), "#!/bin/sh\nexit 127\n", { mode: 0o755 });
  }
  return { ...userEnvironment(), PATH: [bin, process.env.PATH].join(delimiter) };
}
