import { AnnalistError, type Memory, type Store, type StoreOutput } from "@annalist/core";
import { shortSpaceName } from "./location.ts";
import { memoryLine } from "./views.ts";

// What `traces` shows in a project: each read together with what it gave the agent.

type Traces = StoreOutput<"traces">;
type Told = Traces["traces"][number] & { memories?: Memory[] };

export async function withMemories(store: Store, { traces, ...page }: Traces): Promise<Traces> {
  const told: Told[] = [];
  for (const trace of traces) {
    const parts = await Promise.all(trace.spaces.map((name) => store.space(name).trace(trace.id).catch(ifErased)));
    told.push({ ...trace, memories: parts.flatMap(({ hits }) => hits.map(({ memory }) => memory)) });
  }
  return { ...page, traces: told };
}

export function toldLines({ recordedAt, id, requestId, actor, query = "(no query)", memories = [] }: Told): string[] {
  const lines = memories.length > 0 ? memories.map(lineWithSpace) : ["(nothing)"];
  return [`${recordedAt}  ${id}  ${requestId ?? actor ?? ""}  ${query}`, ...lines.map((line) => `    ${line}`)];
}

/** It starts with the two arguments that `forget` takes. */
function lineWithSpace(memory: Memory): string {
  return `${shortSpaceName(memory.space).padEnd(2)} ${memoryLine(memory)}`;
}

function ifErased(error: unknown): { hits: [] } {
  if (error instanceof AnnalistError && error.code === "not_found") return { hits: [] };
  throw error;
}
