#!/usr/bin/env node
// Every command starts here, so this loads only the hook's few lines before it knows what is asked for.

import { runHook } from "@annalist/agents/hook";
import manifest from "../../../package.json" with { type: "json" };

const NEED_EMBEDDER = ["recall", "context", "remember", "observe"];

const [command = "", ...args] = process.argv.slice(2);
const wantsHelp = args.includes("--help") || args.includes("-h");
if (command === "--version") console.log(manifest.version);
else if (command === "hook" && !wantsHelp) await runHook(args);
else {
  // From version 22 on, Node can keep what it has compiled for the next command.
  const modules = (await import("node:module")) as { enableCompileCache?(): void };
  modules.enableCompileCache?.();
  if (NEED_EMBEDDER.includes(command) && !wantsHelp) {
    const { startEmbedder } = await import("@annalist/library/head-start");
    await startEmbedder();
  }
  await import("./program.ts");
}
