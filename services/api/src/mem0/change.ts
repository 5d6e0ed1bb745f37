import {
  AnnalistError,
  addToGroup,
  authorize,
  compact,
  type Input,
  inRuns,
  isExtractionNote,
  type JsonObject,
  limits,
  spaceOfUser,
} from "@annalist/core";
import type { z } from "zod";
import { selectionOf, usersOf } from "./filters.ts";
import { notFound, type Project } from "./project.ts";
import { memoryWith } from "./read.ts";
import type * as requests from "./requests.ts";
import { expiryOf, INPUT, withMetadata } from "./rows.ts";

type Update = z.output<typeof requests.update> & { memory_id: string };

/**
 * Each is a correction, so the memory keeps its id. A batch may span spaces, which no one commit does, so all its updates
 * are tried before any is made.
 */
export async function update(project: Project, updates: Update[]): Promise<void> {
  const { access } = project;
  authorize(access.grant, "write");
  const corrections = new Map<string, { space: string; input: Input<"revise"> }>();
  for (const { memory_id, ...fields } of updates) {
    if (Object.keys(fields).length === 0) {
      throw new AnnalistError("invalid", "give at least one of text, metadata, timestamp and expiration_date");
    }
    const { text, metadata, timestamp, expiration_date } = fields;
    const memory = await memoryWith(project, memory_id);
    const { space, id, version } = memory;
    // Several updates of one memory become one.
    const earlier = corrections.get(`${space} ${id}`)?.input.patch;
    const patch = {
      ...earlier,
      ...compact({
        text,
        metadata:
          metadata &&
          withMetadata({ ...memory, metadata: (earlier?.metadata ?? memory.metadata) as JsonObject }, metadata),
        validFrom: timestamp === undefined ? undefined : new Date(Math.min(timestamp, Date.now())).toISOString(),
        expiresAt: expiration_date && expiryOf(expiration_date),
      }),
    };
    corrections.set(`${space} ${id}`, {
      space,
      input: { id, patch, expectedVersion: patch.metadata ? version : undefined },
    });
  }
  for (const dryRun of corrections.size > 1 ? [true, false] : [false])
    for (const { space, input } of corrections.values()) await access.call("revise", space, { ...input, dryRun });
}

/**
 * Erases memories, unless an id was never one. One that is erased already is no error, since it may have gone with
 * another that it repeated. With `linked`, it also takes what they superseded, and returns how many those were.
 */
export async function erase(project: Project, given: string[], linked = false): Promise<number> {
  const { access } = project;
  authorize(access.grant, "admin");
  const bySpace = new Map<string, string[]>();
  for (const { space, id } of given.map((it) => project.locate(it))) addToGroup(bySpace, space, id);

  let older = 0;
  for (const [space, named] of bySpace) {
    const ids = new Set(named);
    for (const id of ids) {
      const [{ state, remembered } = {}] = (await access.call("inspect", space, { ids: [id] })).memories;
      if (state === "unknown") throw notFound();
      if (linked) for (const earlier of remembered?.supersedes ?? []) ids.add(earlier);
    }
    older += ids.size - new Set(named).size;
    bySpace.set(space, [...ids]);
  }
  for (const [space, ids] of bySpace) await eraseIn(project, space, ids);
  return older;
}

/** Erases a user's space, and returns whether there was one. */
export async function eraseUser({ access, prefix }: Project, user: string): Promise<boolean> {
  const space = spaceOfUser(prefix, user);
  authorize(access.grant, "admin", [space]);
  const { spaces, damaged } = await access.callStore("spaces", { space });
  if (spaces.length === 0 && !damaged) return false;
  await access.call("eraseAll", space, {});
  return true;
}

/** Erases what a filter matches, with what is expired, superseded or hidden. A space that is left empty goes too. */
export async function eraseMatching(project: Project, filters: object): Promise<void> {
  const { access, prefix } = project;
  authorize(access.grant, "admin");
  const { branches, select } = selectionOf(project, filters);
  for (const space of await project.spaces(usersOf(branches))) {
    const { revision } = await access.call("snapshot", space, {});
    const ids: string[] = [];
    // The prefix's name must stay, since the token has it.
    let isWhole = space !== prefix;
    for await (const memory of project.memories(space, { status: "all" })) {
      if (select(memory)) ids.push(memory.id);
      else isWhole &&= isExtractionNote(memory);
    }
    if (isWhole && ids.length > 0) {
      await access.call("eraseAll", space, { expectedRevision: revision }).catch((error) => {
        if (error.code !== "conflict") throw error;
        return eraseIn(project, space, ids);
      });
    } else await eraseIn(project, space, ids);
  }
}

async function eraseIn({ access }: Project, space: string, ids: string[]): Promise<void> {
  for (const some of inRuns(ids, limits.batch)) {
    const { forgotten = [] } = await access.call("erase", space, { ids: some });
    // A turn is only forgotten if the model did not say which words gave the fact. If it is hidden, no caller can miss it.
    for (const turns of inRuns(forgotten, limits.batch)) {
      const { memories } = await access.call("inspect", space, { ids: turns });
      const input = memories.flatMap(({ id, memory }) => (memory?.source?.reference === INPUT ? id : []));
      if (input.length > 0) await access.call("erase", space, { ids: input, alone: true });
    }
  }
}
