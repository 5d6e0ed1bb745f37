import { z } from "zod";
import { fraction, listOf, spaceName } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { DAY, millis } from "../model/time.ts";
import type { Version } from "../model/version.ts";
import { filter } from "../recall/filter.ts";

const days = z.number().positive().max(365_000);

const rule = z
  .strictObject({
    action: z.enum(["forget", "erase"]),
    prefix: spaceName.optional().describe("The spaces to apply it to. The default is all."),
    kind: filter.shape.kind.describe("The default is every kind but state."),
    olderThanDays: days.optional().describe("Days since an episode happened, or since any other memory last changed."),
    unusedForDays: days.optional().describe("Days since it was last written, marked as used, or returned by a read."),
    importanceBelow: fraction.optional().describe("A memory that has no importance counts as 0.5."),
  })
  .refine(
    ({ action: _, prefix: __, ...conditions }) => Object.values(conditions).some((given) => given !== undefined),
    "needs a kind, olderThanDays, unusedForDays or importanceBelow",
  );
export type Rule = z.output<typeof rule>;
export type RetentionRule = z.input<typeof rule>;

export const retentionRules = listOf(rule, limits.retentionRules);

/** Whether a memory meets all of a rule's conditions. `lastUse` is asked only if it matters. */
export async function meets(
  { kind, olderThanDays, unusedForDays, importanceBelow = Infinity }: Rule,
  { content, standing, recordedAt }: Version,
  now: number,
  lastUse: () => Promise<number>,
): Promise<boolean> {
  const ofKind = kind === undefined ? content.kind !== "state" : [kind].flat().includes(content.kind);
  if (!ofKind || (content.importance ?? 0.5) >= importanceBelow) return false;
  const since = millis(content.kind === "episodic" ? standing.validFrom : recordedAt);
  if (olderThanDays !== undefined && now - since <= olderThanDays * DAY) return false;
  if (unusedForDays === undefined) return true;
  const cutoff = now - unusedForDays * DAY;
  return millis(recordedAt) < cutoff && (await lastUse()) < cutoff;
}
