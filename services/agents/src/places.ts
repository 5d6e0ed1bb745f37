import { hash } from "node:crypto";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { userInfo } from "node:os";
import { basename, dirname, join, resolve } from "node:path";

// Where coding agents' memories are kept. The hooks, the MCP server, the import and the command line all ask here.
// Stores hold these names, so their recipe must never change.

export { agentsStoreDir } from "./store-dir.ts";

const PREFIX = "coding";
/** A file of this name switches memory off in its folder and in all below it. */
export const OPT_OUT_FILE = ".no-annalist";

/** A Git repository, or else a folder by itself. */
export interface Project {
  space: string;
  /** The top of this work tree. Changed files are named from there. */
  root: string;
  /** Nothing may be read or stored for it. */
  hasOptedOut: boolean;
}

/** The space that is read in every project. */
export function userSpace(): string {
  return `${PREFIX}:user:${segmentOf(process.env.ANNALIST_USER || loginName())}`;
}

/** Whether a space, or a prefix, is one that the agents use. */
export function isAgentsSpace(name: string): boolean {
  return new RegExp(`^${PREFIX}($|:(project|user)($|:))`).test(name);
}

/** The project that a folder is in. The folder need not exist any more. */
export function projectOf(folder: string): Project {
  const start = realPath(folder);
  const top = ancestorsOf(start).find((it) => existsSync(join(it, ".git")));
  const main = top === undefined ? start : mainFolderOf(top);
  return {
    space: `${PREFIX}:project:${segmentOf(basename(main))}-${hash("sha256", main).slice(0, 8)}`,
    root: top ?? start,
    hasOptedOut: [start, main].flatMap(ancestorsOf).some((it) => existsSync(join(it, OPT_OUT_FILE))),
  };
}

/**
 * The project of a session whose working directory follows its shell, as Claude Code's does. A `cd` into a submodule, or
 * into a subfolder outside Git, must not part an answer from its prompt.
 */
export function projectOfSession(cwd: string, startedIn = cwd): Project {
  const here = projectOf(cwd);
  if (startedIn === cwd) return here;
  const first = projectOf(startedIn);
  const staysInFirst = here.space !== first.space && ancestorsOf(here.root).includes(first.root);
  return { ...(staysInFirst ? first : here), hasOptedOut: here.hasOptedOut || first.hasOptedOut };
}

/** A path with its links followed, as far as it exists. */
export function realPath(given: string): string {
  const path = resolve(given);
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

/** The folder that all of a repository's work trees share. In a linked one, `.git` is a file that leads there. */
function mainFolderOf(top: string): string {
  const link = join(top, ".git");
  const target = statSync(link).isFile() && /^gitdir: (.+)/.exec(readFileSync(link, "utf8"))?.[1];
  const pointer = target && resolve(top, target, "commondir");
  const gitDir = target ? realPath(resolve(top, target)) : link;
  const common =
    pointer && existsSync(pointer) ? realPath(resolve(gitDir, readFileSync(pointer, "utf8").trim())) : gitDir;
  return basename(common) === ".git" ? dirname(common) : common;
}

function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}

/** A container may run as a user whom the system has no name for. */
function loginName(): string {
  try {
    return userInfo().username;
  } catch {
    return String(process.getuid?.());
  }
}

/** A name as one segment of a space's, which can be typed in a shell without quotes. */
function segmentOf(name: string): string {
  const words = name
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}_]+/gu);
  return [...(words?.join("-") ?? "unnamed")].slice(0, 60).join("");
}
