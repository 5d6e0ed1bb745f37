#!/usr/bin/env node
// Every command starts here, so this loads only the hook's few lines before it knows what is asked for.

import { runHook } from "@annalist/agents/hook";

const [command, ...args] = process.argv.slice(2);
if (command === "hook" && !args.includes("--help") && !args.includes("-h")) await runHook(args);
else await import("./program.ts");
