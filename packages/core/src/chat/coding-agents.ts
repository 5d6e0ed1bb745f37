import { z } from "zod";

// What a coding agent's hooks and its transcripts have in common.

export const EDITING_TOOLS = {
  "claude-code": ["Edit", "MultiEdit", "Write", "NotebookEdit"],
  gemini: ["write_file", "replace"],
  cursor: ["Write", "StrReplace", "Edit", "MultiEdit", "Delete"],
};

const path = z.string().optional();
const editInput = z.object({ file_path: path, notebook_path: path, path });

/** The files that a call of a tool changes. */
export function pathsChangedBy(agent: keyof typeof EDITING_TOOLS, tool: string, input: unknown): string[] {
  return EDITING_TOOLS[agent].includes(tool) ? Object.values(editInput.safeParse(input).data ?? {}) : [];
}

/** Gemini CLI puts the content of the files that a prompt names with `@` after this. */
const REFERENCED_FILES = "\n--- Content from referenced files ---";
/** In an editor, Codex puts the open files and the selection before the request. */
const EDITOR_CONTEXT =
  /^# (?:Context from my IDE setup|Files mentioned by the user):.*?^## My request(?: for Codex)?:/msy;

/** What the user typed, of a prompt as it is sent to the model. */
export function typedIn(prompt: string): string {
  return (prompt.split(REFERENCED_FILES, 1)[0] ?? "").trimStart().replace(EDITOR_CONTEXT, "");
}
