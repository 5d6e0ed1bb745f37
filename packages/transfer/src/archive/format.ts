import { compact, hash, name, revision, spaceName } from "@annalist/core";
import { type DirectoryEntry, isPseudonym } from "@annalist/engine";
import { z } from "zod";

// An archive is JSON Lines: a header; for each space a section line and then its events; and a manifest.
// docs/contributing/format.md describes it and a golden file pins it.

/** An archive is of version 1 if it needs nothing of format 2, so that an earlier release can still read it. */
export const VERSIONS = [1, 2];

export const header = z.object({ annalist: z.literal("archive"), version: z.int() });

const link = z.strictObject({ revision, hash });

/** Announces the events of one space that come after `base`, up to and including `head`. */
export const section = z
  .strictObject({ section: spaceName, stream: name.optional(), secret: hash.optional(), base: link, head: link })
  .refine(({ base, head }) => head.revision > base.revision, { path: ["head"], error: "must come after its base" });
export type Section = z.output<typeof section>;

/** What the directory of the store that wrote a section said of its space. */
export function entryOf({ section: name, stream: id = name, secret }: Section): DirectoryEntry {
  return isPseudonym(name, id) ? { id, name, erased: true } : compact({ id, name, secret });
}

/** Stands in place of a space's section, or ends it early. */
export const damagedSpace = z.strictObject({ damaged: spaceName, stream: name.optional(), message: z.string() });

export const manifest = z.strictObject({
  manifest: z.strictObject({ spaces: z.int(), events: z.int(), erased: z.int() }),
});
export type Counts = z.output<typeof manifest>["manifest"];
