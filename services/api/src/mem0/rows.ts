import { dayAfter, type Filter, type JsonObject, type Memory, millis, name, parse } from "@annalist/core";
import { type Entities, type Project, publicId, SCOPES, type Scope } from "./project.ts";

// How Mem0's fields are kept in a memory. What is added here has its run, agent and app as tags, which extraction passes
// on from a turn to its facts. What was imported has them as its session and in its metadata.

/** The `source.reference` of a turn that was only the input of extraction, and is no memory in Mem0's sense. */
export const INPUT = "mem0-input";
const IMPORTED = "mem0:";

/** A memory as Mem0 gives it. */
export interface Row extends Record<keyof Entities, string | null> {
  id: string;
  memory: string;
  /** Mem0 has the run under both names. */
  session_id: string | null;
  metadata: JsonObject;
  categories: string[];
  expiration_date: string | null;
  replaced_by: string | null;
  created_at: string;
  updated_at: string;
}

export function rowOf(project: Project, memory: Memory): Row {
  const { space, id, text, tags = [], expiresAt, supersededBy } = memory;
  const run_id = scopeOf(memory, "run_id");
  return {
    id: publicId(space, id),
    memory: text,
    user_id: project.userOf(space) ?? null,
    agent_id: scopeOf(memory, "agent_id"),
    app_id: scopeOf(memory, "app_id"),
    run_id,
    session_id: run_id,
    metadata: ownMetadata(memory),
    categories: tags.filter((tag) => !SCOPES.some((scope) => tag.startsWith(tagOf(scope, "")))),
    expiration_date: expiresAt ? new Date(millis(expiresAt) - 1).toISOString().slice(0, 10) : null,
    replaced_by: supersededBy ? publicId(space, supersededBy) : null,
    created_at: memory.validFrom,
    updated_at: memory.recordedAt,
  };
}

/** Mem0 has nothing like a checkpoint or a session's summary, and does not give back the messages that it has read. */
export function isRow({ kind, source, metadata, derivedFrom, status }: Memory): boolean {
  const isSummary = metadata?.job === "summary" && derivedFrom !== undefined;
  return kind !== "state" && !isSummary && source?.reference !== INPUT && status !== "forgotten";
}

/** What came of a user's conversation is theirs, and not their agent's. What was stored as given is of both. */
export function isUsersOwn(memory: Memory, { user_id }: Row): boolean {
  return user_id !== null && !isImported(memory) && (memory.kind === "episodic" || memory.derivedFrom !== undefined);
}

export function tagsOf(entities: Entities): string[] {
  return SCOPES.flatMap((scope) =>
    entities[scope] === undefined ? [] : parse(name, tagOf(scope, entities[scope]), `the tag made of ${scope}`),
  );
}

/** Filters that between them pass every memory with these entities and this metadata. */
export function filtersFor(entities: Entities, metadata: Filter["metadata"]): Filter[] {
  const { user_id, run_id: session, ...others } = entities;
  const tags = tagsOf(entities);
  const imported = { session, metadata: { ...metadata, ...others } };
  return tags.length > 0 ? [{ tags, metadata }, imported] : [{ metadata }];
}

/** A memory shows to the end of its `expiration_date`, in UTC. */
export function expiryOf(date: string): string {
  return dayAfter(date);
}

/** What a memory's metadata becomes when a caller's is merged into it. */
export function withMetadata(memory: Memory, given: JsonObject): JsonObject {
  const { agent_id, app_id, ...others } = given;
  const merged = { ...memory.metadata, ...(isImported(memory) ? others : given) };
  // The pair is extraction's note of its model, which the history keeps. Half of it must not hide the caller's own `model`.
  if ("model" in given && !("instructionsVersion" in given)) delete merged.instructionsVersion;
  return merged;
}

function ownMetadata(memory: Memory): JsonObject {
  const { metadata = {}, derivedFrom } = memory;
  const isExtracted = derivedFrom !== undefined && "instructionsVersion" in metadata;
  const ours = isImported(memory) ? ["agent_id", "app_id"] : isExtracted ? ["model", "instructionsVersion"] : [];
  return Object.fromEntries(Object.entries(metadata).filter(([key]) => !ours.includes(key)));
}

function scopeOf(memory: Memory, scope: Scope): string | null {
  if (isImported(memory)) {
    const name = scope === "run_id" ? memory.session : memory.metadata?.[scope];
    return typeof name === "string" ? name : null;
  }
  const start = tagOf(scope, "");
  return memory.tags?.find((tag) => tag.startsWith(start))?.slice(start.length) ?? null;
}

function tagOf(scope: Scope, name: string): string {
  return `${scope}:${name}`;
}

function isImported({ source }: Memory): boolean {
  return source?.reference?.startsWith(IMPORTED) === true;
}
