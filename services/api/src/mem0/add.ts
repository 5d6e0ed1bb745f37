import { hash, randomUUID } from "node:crypto";
import {
  AnnalistError,
  compact,
  type Extraction,
  isToolRole,
  type Memory,
  messages,
  parse,
  turnsOf,
  unlessEmpty,
} from "@annalist/core";
import type { z } from "zod";
import { ENTITIES, type Entities, type Project, publicId } from "./project.ts";
import type * as requests from "./requests.ts";
import { expiryOf, INPUT, isRow, type Row, rowOf, tagsOf, withMetadata } from "./rows.ts";

type Add = z.output<typeof requests.add>;

/** The reason of the revisions by which an add finishes what it stored. They are no part of a memory's history in Mem0's sense. */
export const FINISHING = "part of an add through Mem0's API";

interface Adding {
  project: Project;
  space: string;
  session: string;
  request: Add;
  /** The messages, each with what the add says of all of them. */
  turns: z.output<typeof messages>;
  expiresAt?: string;
}

export interface Added {
  status: "SUCCEEDED";
  event_id: string;
  results: (Row & { event: "ADD"; data: { memory: string } })[];
}

/** Mem0 queues an add. Here it is done when it is answered. `canExtract` is whether the store has a language model. */
export async function add(project: Project, request: Add, canExtract: boolean): Promise<Added> {
  const { infer = true, metadata, timestamp, expiration_date } = request;
  const entities = entitiesOf(request);
  const space = project.spaceFor(entities);
  if (infer && !canExtract && instructionsOf(request)) {
    throw new AnnalistError(
      "invalid",
      "custom_instructions, includes and excludes need a language model on the server",
    );
  }
  const details = compact({
    metadata: metadata && unlessEmpty(metadata),
    tags: unlessEmpty(tagsOf(entities)),
    // A caller's fast clock must not hide the memory.
    at: timestamp !== undefined && timestamp < Date.now() ? new Date(timestamp).toISOString() : undefined,
    source: infer && canExtract ? { reference: INPUT } : undefined,
  });
  const turns = parse(
    messages,
    // Mem0 infers nothing from a tool's result, and a row could not show that it is untrusted.
    request.messages.map((it) => ({ ...it, ...details, ...(infer && isToolRole(it.role) && { content: "" }) })),
    "messages",
  );
  const expiresAt = expiration_date && expiryOf(expiration_date);
  const adding = { project, space, session: sessionOf(entities), request, turns, expiresAt };
  const store = !infer ? storeAsGiven : canExtract ? storeFacts : storeTurns;
  return added(project, space, await store(adding));
}

/** Nothing is kept of an add but its memories, so its event's id lists them. */
export async function added(project: Project, space: string, ids: string[]): Promise<Added> {
  const rows = (await memoriesOf({ project, space }, ids)).filter(isRow).map((memory) => rowOf(project, memory));
  return {
    status: "SUCCEEDED",
    event_id: publicId(space, ids.join("-")),
    results: rows.map((row) => ({ ...row, event: "ADD", data: { memory: row.memory } })),
  };
}

async function storeAsGiven({ project, space, session, turns, expiresAt }: Adding): Promise<string[]> {
  const drafts = turns.flatMap((turn) => turnsOf(turn, session)).filter(({ text }) => text !== undefined);
  const memories = drafts.map((draft) => compact({ ...draft, kind: "semantic" as const, expiresAt }));
  const { results } = await project.access.call("rememberMany", space, { memories });
  return [...new Set(results.map(({ id }) => id))];
}

async function storeTurns(adding: Adding): Promise<string[]> {
  const { space, session, turns, expiresAt } = adding;
  const { access } = adding.project;
  // A chat that is sent again does not bring back what was deleted, but a lone message is said anew.
  const messages = turns.length === 1 ? turns.map((turn) => ({ ...turn, id: randomUUID() })) : turns;
  const { results } = await access.call("observe", space, { session, messages, restamped: turns.length > 1 });
  const ids = results.filter(({ outcome }) => outcome !== "unchanged").map(({ id }) => id);
  const shown = (await memoriesOf(adding, expiresAt ? ids : [])).filter(isActive);
  for (const { id } of shown) await access.call("revise", space, { id, patch: { expiresAt }, reason: FINISHING });
  return ids;
}

/** The turns are in the log before the model is asked, and stand in for the facts where those cannot be found. */
async function storeFacts(adding: Adding): Promise<string[]> {
  const { project, space, session, request, turns } = adding;
  const { access } = project;
  const ids = await storeTurns(adding);
  const instructions = instructionsOf(request);
  const { changes, failures } = (await access.call("extract", space, { session, instructions })) as Extraction;

  // The model may have read the turns of another add too, or these turns for another add.
  const drawn = [
    ...changes.flatMap(({ type, memory }) => (type === "remembered" ? memory : [])),
    ...(await drawnFrom(adding, ids)),
  ];
  const facts: string[] = [];
  for (const fact of new Map(drawn.map((it) => [it.id, it])).values()) {
    const sources = (await memoriesOf(adding, fact.derivedFrom ?? [])).filter(({ kind }) => kind === "episodic");
    const turn = sources.at(-1);
    const metadata = turn?.metadata && withMetadata(fact, turn.metadata);
    const patch = unlessEmpty(compact({ metadata, expiresAt: turn?.expiresAt }));
    if (patch) await access.call("revise", space, { id: fact.id, patch, reason: FINISHING });
    if (sources.some(({ id }) => ids.includes(id))) facts.push(fact.id);
  }

  // The model does not repeat a fact that the user has, though a filter for this agent, run or metadata would miss it.
  const isNarrower = turns[0]?.tags !== undefined || turns[0]?.metadata !== undefined;
  if (facts.length > 0 || (failures.length === 0 && !isNarrower)) return facts;
  const kept = (await memoriesOf(adding, ids)).filter(isActive).map(({ id }) => id);
  for (const id of kept) await access.call("revise", space, { id, patch: { source: null }, reason: FINISHING });
  return kept;
}

/** The facts that were made of some turns, which are among the last of their session. */
async function drawnFrom({ project, space, session }: Adding, turns: string[]): Promise<Memory[]> {
  const facts: Memory[] = [];
  if (turns.length === 0) return facts;
  for await (const memory of project.memories(space, { session, status: "all", order: "newest", limit: 20 })) {
    if (turns.includes(memory.id)) break;
    if (isRow(memory) && memory.derivedFrom?.some((id) => turns.includes(id))) facts.unshift(memory);
  }
  return facts;
}

async function memoriesOf({ project, space }: Pick<Adding, "project" | "space">, ids: string[]): Promise<Memory[]> {
  if (ids.length === 0) return [];
  return (await project.access.call("inspect", space, { ids })).memories.flatMap(({ memory }) => memory ?? []);
}

/** A turn that asks to forget may itself be forgotten at once. */
function isActive({ status }: Memory): boolean {
  return status === "active";
}

/** Python's typed options have them in `filters`. */
function entitiesOf(request: Add): Entities {
  const entities: Entities = {};
  for (const name of ENTITIES) {
    const [id, other] = new Set([request[name] ?? [], request.filters?.[name] ?? []].flat());
    if (other !== undefined) throw new AnnalistError("invalid", `${name}: differs from the one in filters`);
    if (id === "*") throw new AnnalistError("invalid", `${name}: must not be *, which in a filter stands for any`);
    entities[name] = id;
  }
  return entities;
}

/** Turns are compared with their session, so what two agents are both told needs two sessions. */
function sessionOf({ run_id, agent_id, app_id }: Entities): string {
  if (agent_id === undefined && app_id === undefined) return run_id ?? "default";
  return `mem0-${hash("sha256", JSON.stringify([run_id, agent_id, app_id])).slice(0, 16)}`;
}

function instructionsOf({ custom_instructions, includes, excludes }: Add): string | undefined {
  const lines = [
    custom_instructions,
    includes && `Keep only facts about: ${includes}`,
    excludes && `Keep no facts about: ${excludes}`,
  ];
  return lines.filter(Boolean).join("\n") || undefined;
}
