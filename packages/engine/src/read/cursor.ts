import { AnnalistError, canonical, snapshot, tryJson } from "@annalist/core";
import { z } from "zod";
import { hashLabel } from "../log/hashes.ts";

/** Data as opaque text, for a caller to hand back. */
export function writeCursor(data: unknown): string {
  return Buffer.from(JSON.stringify(data)).toString("base64url");
}

/** Gives `undefined` unless the text is a cursor whose data fits the schema. */
export function readCursor<T>(schema: z.ZodType<T>, text: string): T | undefined {
  return schema.safeParse(tryJson(Buffer.from(text, "base64url").toString())).data;
}

/** A place in one space: after a revision, in the snapshot that the first page used. */
export const placeInSpace = z.object({ snapshot, after: z.int().optional() });

export interface Paging<Place> {
  /** Where the page before ended, unless this is the first. */
  from?: Place;
  cursorAt(place: Place): string;
}

/** The cursors of one read. `asked` is all that must be the same for each of its pages. */
export function paging<Place>(schema: z.ZodType<Place>, cursor: string | undefined, asked: object): Paging<Place> {
  const read = hashLabel("", canonical(asked));
  const given = cursor === undefined ? undefined : readCursor(z.object({ read: z.string(), place: schema }), cursor);
  if (cursor !== undefined && given?.read !== read) {
    throw new AnnalistError(
      "invalid",
      "cursor: must come from the same read, with the same filters, order and validAt",
    );
  }
  return { from: given?.place as Place | undefined, cursorAt: (place) => writeCursor({ read, place }) };
}
