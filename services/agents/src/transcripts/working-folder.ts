import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, parse, resolve, sep } from "node:path";
import type { Transcript } from "@annalist/library/internal";

/** The folder that a session worked in, from where its transcript lies. Gemini CLI and Cursor say so in no other way. */
export function workingFolderOf({ agent, path }: Transcript): string | undefined {
  if (agent === "gemini") return geminiFolder(dirname(dirname(resolve(path))));
  if (agent !== "cursor") return undefined;
  const steps = resolve(path).split(sep);
  const name = steps[steps.lastIndexOf("agent-transcripts") - 1];
  const found = name === undefined ? [] : foldersNamed(dashed(name), parse(resolve(path)).root);
  return found.length === 1 ? found[0] : undefined;
}

/** Older releases name a project only by a digest of its path, which can be told only from within the project. */
function geminiFolder(project: string): string | undefined {
  const marker = join(project, ".project_root");
  if (existsSync(marker)) return readFileSync(marker, "utf8").trim();
  return basename(project) === hash("sha256", process.cwd()) ? process.cwd() : undefined;
}

/** Cursor names a project by its path, with a dash for each run of other signs than letters and digits. */
function foldersNamed(name: string, folder: string): string[] {
  const reached = dashed(folder);
  if (reached === name) return [folder];
  if (reached !== "" && !name.startsWith(`${reached}-`)) return [];
  return subfoldersOf(folder).flatMap((it) => foldersNamed(name, it));
}

function subfoldersOf(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((it) => it.isDirectory()).map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

function dashed(path: string): string {
  return (path.toLowerCase().match(/[a-z\d]+/g) ?? []).join("-");
}
