import {
  addToGroup,
  canonical,
  compact,
  type Degraded,
  end,
  type Filter,
  type Hit,
  inRuns,
  limits,
  type Memory,
  millis,
  unlessEmpty,
} from "@annalist/core";
import { z } from "zod";
import { FINISHING } from "./add.ts";
import { type Selection, selectionOf, usersOf } from "./filters.ts";
import { ENTITIES, notFound, type Project } from "./project.ts";
import type * as requests from "./requests.ts";
import { filtersFor, isRow, isUsersOwn, type Row, rowOf } from "./rows.ts";

type List = z.output<typeof requests.list>;
type Search = z.output<typeof requests.search>;

export async function memoryWith(project: Project, given: string): Promise<Memory> {
  const { space, id } = project.locate(given);
  const [{ memory } = {}] = (await project.access.call("inspect", space, { ids: [id] })).memories;
  if (!memory || !isRow(memory)) throw notFound();
  return memory;
}

/** The newest come first. To count them, it reads every memory of the spaces that the filter can match. */
export async function list(
  project: Project,
  request: List,
  page: number,
  size: number,
): Promise<{ count: number; results: Partial<Row>[] }> {
  const { show_expired, latest_only = true, fields } = request;
  const { branches, select } = selectionIn(project, request);
  const now = Date.now();
  const shows = ({ expiresAt, validTo, supersededBy }: Memory): boolean =>
    (show_expired || end(expiresAt) > now) && (supersededBy && !latest_only ? true : end(validTo) > now);

  const status = show_expired || !latest_only ? "all" : undefined;
  const wanted = page * size;
  let rows: Row[] = [];
  let count = 0;
  for (const space of await project.spaces(usersOf(branches))) {
    for await (const memory of project.memories(space, { status })) {
      const row = isRow(memory) && shows(memory) && select(memory);
      if (!row) continue;
      count++;
      if (rows.push(row) > 2 * wanted) rows = newest(rows, wanted);
    }
  }
  const results = newest(rows, wanted).slice(wanted - size);
  return { count, results: results.map((row) => only(fields, row)) };
}

/** Rows of one instant have ids that are random, so they keep the order in which they were read. */
function newest(rows: Row[], count: number): Row[] {
  return rows.sort((a, b) => millis(b.created_at) - millis(a.created_at)).slice(0, count);
}

type Found = Row & { score: number };

export async function search(
  project: Project,
  request: Search,
): Promise<{ results: Partial<Found>[]; degraded?: Degraded }> {
  const { query, top_k, threshold, rerank, fields } = request;
  const { branches, select } = selectionIn(project, request);
  const found = new Map<string, Found>();
  const degraded = new Map<string, Degraded[number]>();
  const passing = ({ memory, relevance }: Hit): Found | [] => {
    const row = isRow(memory) && select(memory);
    return row ? { ...row, score: relevance } : [];
  };

  for await (const { spaces, filter } of recallsFor(project, branches)) {
    let rows: Found[] = [];
    // Recall knows only a part of Mem0's filters, so it is asked for more than is needed, and then for all that it gives.
    for (const limit of new Set([Math.min(4 * top_k, limits.batch), limits.batch])) {
      const options = { ...filter, spaces, query, limit, rerank, minRelevance: threshold };
      const answer = await project.access.callStore("recall", options);
      for (const lack of answer.degraded) degraded.set(lack.lacks, lack);
      rows = answer.hits.flatMap(passing);
      if (rows.length >= top_k || answer.hits.length < limit) break;
    }
    for (const row of rows.slice(0, top_k)) found.set(row.id, row);
  }
  const best = [...found.values()].sort((a, b) => b.score - a.score).slice(0, top_k);
  return compact({ results: best.map((row) => only(fields, row)), degraded: unlessEmpty([...degraded.values()]) });
}

/** Branches that differ only in their user share their recalls. */
async function* recallsFor(
  project: Project,
  branches: Selection["branches"],
): AsyncGenerator<{ spaces: string[]; filter: Filter }> {
  const groups = new Map<string, Selection["branches"]>();
  for (const branch of branches) {
    for (const filter of filtersFor(branch.entities, branch.metadata)) addToGroup(groups, canonical(filter), branch);
  }
  for (const [filter, group] of groups) {
    for (const spaces of inRuns(await project.spaces(usersOf(group)), limits.spacesPerRecall)) {
      yield { spaces, filter: JSON.parse(filter) };
    }
  }
}

/** The options that are short for a filter. */
function selectionIn(project: Project, request: List): Selection {
  const { filters = {}, metadata, categories = [], keywords, start_date, end_date } = request;
  const until = z.iso.date().safeParse(end_date).success ? `${end_date}T23:59:59.999Z` : end_date;
  const created_at = unlessEmpty(compact({ gte: start_date, lte: until }));
  const more = compact({ metadata, categories: unlessEmpty(categories), keywords, created_at });
  return selectionOf(project, { AND: [filters, more] });
}

function only<T extends Row>(fields: string[] | undefined, row: T): Partial<T> {
  if (!fields?.length) return row;
  return Object.fromEntries(
    Object.entries(row).filter(([name]) => name === "id" || fields.includes(name)),
  ) as Partial<T>;
}

export async function history(project: Project, given: string): Promise<object[]> {
  const { space, id } = await memoryWith(project, given);
  const { changes } = await project.access.call("history", space, { id });
  const states: { memory: Memory; at: string }[] = [];
  for (const { type, memory, reason, recordedAt } of changes) {
    if (memory?.id !== id || (type !== "remembered" && type !== "revised")) continue;
    const last = states.at(-1);
    if (last && reason === FINISHING) last.memory = memory;
    else states.push({ memory, at: recordedAt });
  }
  return states.map(({ memory, at }, index) => {
    const { id: memory_id, memory: new_memory, ...row } = rowOf(project, memory);
    const old_memory = states[index - 1]?.memory.text ?? null;
    const event = index === 0 ? "ADD" : "UPDATE";
    return {
      ...row,
      id: `${memory_id}.${index + 1}`,
      memory_id,
      event,
      old_memory,
      new_memory,
      input: [],
      updated_at: at,
    };
  });
}

export interface Entity extends Pick<Row, "id" | "created_at" | "updated_at"> {
  name: string;
  type: string;
  owner: string;
  total_memories: number;
}

/** Users come first, then runs, agents and apps. It reads every memory of the project. */
export async function entities(project: Project): Promise<Entity[]> {
  const found = new Map(ENTITIES.map((field) => [field, new Map<string, Entity>()]));
  for (const space of await project.spaces()) {
    // One whose memories are all expired or hidden is listed too, or deleting every entity would leave it.
    for await (const memory of project.memories(space, { status: "all" })) {
      const row = rowOf(project, memory);
      const { created_at, updated_at } = row;
      const counts = isRow(memory) && Math.min(end(memory.validTo), end(memory.expiresAt)) > Date.now();
      for (const [field, ofType] of found) {
        const name = row[field];
        if (name === null) continue;
        const type = field.replace("_id", "");
        const first = { id: name, name, type, owner: project.prefix, total_memories: 0, created_at, updated_at };
        const entity = ofType.get(name) ?? first;
        if (counts && !(field === "agent_id" && isUsersOwn(memory, row))) entity.total_memories++;
        if (millis(created_at) < millis(entity.created_at)) entity.created_at = created_at;
        if (millis(updated_at) > millis(entity.updated_at)) entity.updated_at = updated_at;
        ofType.set(name, entity);
      }
    }
  }
  return [...found.values()].flatMap((ofType) => [...ofType.values()]);
}
