// The real coding agents, from npm. They are only ever started in a network namespace that has nothing but loopback.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { temporaryFolder } from "../backends.ts";
import { program } from "../installers.ts";

/** Each run has a network of its own, so any port is free. */
const PORT = 8765;
const MODEL = `http://127.0.0.1:${PORT}`;
const PATH = `${dirname(process.execPath)}:/usr/bin:/bin:/usr/sbin:/sbin`;
/** With its own process ids, all that an agent has started ends with it. */
const NAMESPACES = ["--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"];

export interface Call {
  namespace?: string;
  name: string;
  input: unknown;
}

export interface RealAgent {
  name: string;
  /** Where it keeps its transcripts, from the home folder. */
  transcripts: string;
  /** Downloads it once, and gives the command that a prompt follows. */
  command(): Promise<string[]>;
  /** Leads it to the scripted model, and gives the variables for that. */
  configure(cwd: string): Record<string, string>;
  /** How its model asks for a file to be written. */
  write(path: string, content: string): Call;
  /** How its model names the `remember` tool of our MCP server. */
  remember: Omit<Call, "input">;
}

export const REAL_AGENTS: RealAgent[] = [
  {
    name: "claude-code",
    transcripts: ".claude/projects",
    command: async () => [
      await program(`@anthropic-ai/claude-code-linux-${process.arch}`, "2.1.358", "claude"),
      ...["--permission-mode", "acceptEdits", "--allowedTools", "mcp__annalist", "-p"],
    ],
    configure: () => ({
      ANTHROPIC_BASE_URL: MODEL,
      ANTHROPIC_API_KEY: "scripted",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    write: (file_path, content) => ({ name: "Write", input: { file_path, content } }),
    remember: { name: "mcp__annalist__remember" },
  },
  {
    name: "codex",
    transcripts: ".codex/sessions",
    command: async () => [
      process.execPath,
      await program("@openai/codex", "0.177.4", "bin/codex.js"),
      ...["exec", "--sandbox", "workspace-write", "-c", 'model_provider="scripted"'],
      ...["-c", `model_providers.scripted={name="scripted",base_url="${MODEL}/v1"}`],
      // Otherwise it would not wait for the server, and would ask before each call.
      ...[
        "-c",
        "mcp_servers.annalist.required=true",
        "-c",
        'mcp_servers.annalist.default_tools_approval_mode="approve"',
      ],
    ],
    configure: () => ({}),
    write: (path, content) => ({
      name: "apply_patch",
      input: `*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\n`,
    }),
    remember: { namespace: "mcp__annalist", name: "remember" },
  },
  {
    name: "gemini",
    transcripts: ".gemini/tmp",
    command: async () => [
      process.execPath,
      await program("@google/gemini-cli", "0.72.0", "bundle/gemini.js"),
      ...[
        "--model",
        "gemini-2.5-flash",
        "--approval-mode",
        "auto_edit",
        "--allowed-mcp-server-names",
        "annalist",
        "-p",
      ],
    ],
    configure(cwd) {
      mkdirSync(join(cwd, ".gemini"), { recursive: true });
      const settings = { security: { auth: { selectedType: "gemini-api-key" } } };
      writeFileSync(join(cwd, ".gemini", "settings.json"), JSON.stringify(settings));
      return {
        GOOGLE_GEMINI_BASE_URL: MODEL,
        GEMINI_API_KEY: "scripted",
        GEMINI_CLI_TRUST_WORKSPACE: "true",
      };
    },
    write: (file_path, content) => ({ name: "write_file", input: { file_path, content } }),
    remember: { name: "mcp_annalist_remember" },
  },
];

export interface Run {
  cwd: string;
  /** With the path and what leads to the model, it is all of the agent's environment. */
  env: Record<string, string>;
  prompt: string;
  script: { text?: string; call?: Call }[];
}

/** Runs one session, and gives each request that the model got, as JSON. It fails where no namespace can be made. */
export async function runAgent(agent: RealAgent, { cwd, env, prompt, script }: Run): Promise<string[]> {
  const job = {
    command: [...(await agent.command()), prompt],
    cwd,
    env: { PATH, TMPDIR: temporaryFolder(), ...agent.configure(cwd), ...env },
    script,
    port: PORT,
  };
  const inside = [...NAMESPACES, process.execPath, join(import.meta.dirname, "inside.js")];
  const running = promisify(execFile)("unshare", inside, { env: { PATH }, maxBuffer: 2 ** 26 });
  running.child.stdin?.end(JSON.stringify(job));
  const { code, stdout, stderr, requests } = JSON.parse((await running).stdout);
  if (code !== 0) throw new Error(`${agent.name} exited with ${code}:\n${stdout}\n${stderr}`);
  return requests.map((request: unknown) => JSON.stringify(request));
}
