import { connect } from "node:net";
import { parseArgs } from "node:util";
import { recordFault } from "./faults.ts";
import { type Call, encode, enterRunFolder, readAll, socketName } from "./wire.ts";

// `annalist hook`. The agent waits for it at every prompt, so it loads nothing but Node's own modules, and leaves the
// work to the resident process. Whatever happens, it exits with 0 in time, and prints an answer or nothing.

export const DEADLINE_MS = 5_000;
const RETRY_MS = 20;
/** A resident process that is out of date ends without an answer, and so does one that loses the race to start. */
const MOST_STARTS = 3;

export async function runHook(args: string[]): Promise<void> {
  let agent = "claude-code";
  let awaited = "the end of standard input";
  function giveUp(cause: unknown): never {
    recordFault(agent, cause);
    process.exit(0);
  }
  process.on("uncaughtException", giveUp);
  const timer = setTimeout(() => giveUp(`gave up after waiting ${DEADLINE_MS / 1000} s for ${awaited}`), DEADLINE_MS);
  const deadline = Date.now() + DEADLINE_MS;
  try {
    const options = { agent: { type: "string" }, dir: { type: "string" }, resident: { type: "boolean" } } as const;
    const { values } = parseArgs({ args, options });
    agent = values.agent ?? agent;
    if (values.dir) process.env.ANNALIST_DIR = values.dir;
    if (values.resident) {
      clearTimeout(timer);
      agent = "the resident process";
      return await (await import("./resident.ts")).reside();
    }
    const startedIn = process.env.CLAUDE_PROJECT_DIR || undefined;
    const call = { agent, deadline, startedIn, input: await readAll(process.stdin) };
    awaited = "the store";
    // Windows has no socket that a folder's mode keeps private.
    const output = await (process.platform === "win32" ? answerHere(call) : askResident(call));
    process.stdout.write(output, () => process.exit(0));
  } catch (error) {
    giveUp(error);
  }
}

async function answerHere(call: Call): Promise<string> {
  const responder = new (await import("./responder.ts")).Responder();
  return responder.respond(call).finally(() => responder.close());
}

/** To send an event again does no harm, since it is stored once. */
async function askResident(call: Call): Promise<string> {
  enterRunFolder();
  let starts = 0;
  let isStarting = false;
  for (;;) {
    const reply = await send(call).catch(() => "");
    if (reply !== "") return JSON.parse(reply);
    if (!isStarting) {
      if (starts++ === MOST_STARTS) throw new Error("the resident process ended without an answer");
      isStarting = true;
      const { spawn } = await import("node:child_process");
      const command = [...process.execArgv, process.argv[1] as string, "hook", "--resident"];
      spawn(process.execPath, command, { detached: true, stdio: "ignore" }).on("exit", () => {
        isStarting = false;
      });
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function send(call: Call): Promise<string> {
  return (await readAll(connect(socketName()).end(encode(call)))).toString();
}
