import { hash, revision, spaceName } from "@annalist/core";
import { z } from "zod";

// An archive is JSON Lines: a header; for each space a section line and then its events; and a manifest.
// docs/format.md describes it and a golden file pins it.

export const HEADER = { annalist: "archive", version: 1 } as const;

export const header = z.object({ annalist: z.literal(HEADER.annalist), version: z.int() });

const link = z.strictObject({ revision, hash });

/** Announces the events of one space that come after `base`, up to and including `head`. */
export const section = z
  .strictObject({ section: spaceName, base: link, head: link })
  .refine(({ base, head }) => head.revision > base.revision, { path: ["head"], error: "must come after its base" });
export type Section = z.output<typeof section>;

/** Stands in place of a space's section, or ends it early. */
export const damagedSpace = z.strictObject({ damaged: spaceName, message: z.string() });

export const manifest = z.strictObject({
  manifest: z.strictObject({ spaces: z.int(), events: z.int(), erased: z.int() }),
});
export type Counts = z.output<typeof manifest>["manifest"];
