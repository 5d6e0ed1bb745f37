import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../backends.ts";

export const git = (cwd: string, ...args: string[]) =>
  execFileSync("git", ["-c", "user.name=Ana", "-c", "user.email=ana@example.com", ...args], { cwd, stdio: "pipe" });

/** Someone with an empty home folder. `env` keeps the store and the resident process in there. */
export function newUser() {
  const home = realpathSync(temporaryFolder());
  const env = { HOME: home, USERPROFILE: home, XDG_RUNTIME_DIR: home, ANNALIST_USER: "ana", ANNALIST_EMBEDDER: "none" };
  function repository(path: string) {
    const folder = join(home, path);
    mkdirSync(folder, { recursive: true });
    git(folder, "init");
    return folder;
  }
  return { home, env, dir: join(home, ".annalist"), repository };
}

/** Events in Claude Code's form. */
export const events = {
  start: (source = "startup") => ({ hook_event_name: "SessionStart", source }),
  prompt: (prompt: string) => ({ hook_event_name: "UserPromptSubmit", prompt }),
  answer: (last_assistant_message: string) => ({ hook_event_name: "Stop", last_assistant_message }),
  tool: (tool_name: string, tool_input: object) => ({
    hook_event_name: "PostToolUse",
    tool_name,
    tool_input,
    tool_response: { output: "tool output" },
  }),
};

/** The text that a hook's output adds to the model's context. */
export const contextIn = (output: string): string => output && JSON.parse(output).hookSpecificOutput.additionalContext;
