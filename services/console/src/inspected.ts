import type { Space } from "@annalist/client";
import { inRuns, isDate, limits, type Output } from "@annalist/core";
import type { Here } from "./here.ts";

/** A memory with its marks. Its `state` is `partly` if it was true for only a part of the day that was asked about. */
export type Inspected = Omit<Output<"inspect">["memories"][number], "state"> & { state: string };

/** Memories by id, as the agent would have seen them at a moment. */
export async function inspectAt(space: Space, ids: string[], when: Here["when"]): Promise<Map<string, Inspected>> {
  const pages = [...inRuns(ids, limits.batch)].map((some) => space.inspect(some, { ...when, marks: true }));
  const found = (await Promise.all(pages)).flatMap(({ memories }) => memories);
  const byId = new Map<string, Inspected>(found.map((it) => [it.id, it]));
  if (!isDate(when.validAt) || found.every(({ state }) => state !== "ended" && state !== "superseded")) return byId;
  const { memories: ended } = await space.list({ asOf: when.asOf, endedOn: when.validAt, limit: limits.page });
  for (const { id } of ended) Object.assign(byId.get(id) ?? {}, { state: "partly" });
  return byId;
}
