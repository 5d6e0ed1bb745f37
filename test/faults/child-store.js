// Makes the library calls that it reads, one after another, and prints a line as each one returns.

import { createInterface } from "node:readline";
import { embedder } from "./embedder.js";

const { openMemory } = await import(process.argv[2]);
let memory;

async function perform([space, method, ...args]) {
  if (method !== "open") return (space ? memory.space(space) : memory)[method](...args);
  await memory?.close();
  memory = await openMemory({ dir: args[0], embedder, ...args[1] });
}

for await (const line of createInterface(process.stdin)) {
  const reply = await perform(JSON.parse(line)).then(
    (result) => ({ result }),
    ({ name, code, message, stack }) => ({ error: { name, code, message, stack } }),
  );
  console.log(JSON.stringify(reply));
}
