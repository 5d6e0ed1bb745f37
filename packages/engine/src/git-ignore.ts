import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "@annalist/core";

export const GIT_IGNORE = ".gitignore";

/**
 * Has git ignore the entries of a folder that match some patterns. It never ignores the whole folder, which may hold
 * the user's own files, now or later.
 */
export function ignoreInGit(dir: string, patterns: string[], warn: (message: string) => void): void {
  const path = join(dir, GIT_IGNORE);
  try {
    const text = existsSync(path) ? readFileSync(path, "utf8") : undefined;
    // At the top of a project, this is where the user's own rules will go.
    const isTop = resolve(dir) === process.cwd() || existsSync(join(dir, ".git"));
    const wanted = (text === undefined && !isTop ? [GIT_IGNORE, ...patterns] : patterns).map((it) => `/${it}`);
    const present = new Set(text?.split(/\r?\n/));
    const lines = wanted.filter((line) => !present.has(line));
    if (lines.length === 0) return;
    appendFileSync(path, `${text ? "\n" : ""}# Annalist's private files\n${lines.join("\n")}\n`, { mode: 0o600 });
  } catch (error) {
    warn(`cannot keep the files in ${dir} out of git: ${messageOf(error)}`);
  }
}
