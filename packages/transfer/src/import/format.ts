import { isPlainObject } from "@annalist/core";
import { z } from "zod";
import { orderOf, plain, readDate } from "./dates.ts";
import { exclusionOf } from "./exclusion.ts";
import { CREATION_NAMES, spellingOf } from "./field-schemas.ts";
import type { ImportContext } from "./import-context.ts";
import type { SourceItem } from "./source-item.ts";

export interface Format {
  name: string;
  /** The items of a JSON record, or `undefined` if it is not of this format. */
  read(record: unknown, context: ImportContext): Iterable<SourceItem> | undefined;
}

/**
 * A format is a schema and a reader. Whatever the schema drops from a record is counted here, so that no reader has to.
 * For that, a schema must keep the record's shape: any rearranging is for the reader.
 */
export function format<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
  read: (record: z.output<Schema>, context: ImportContext, original: unknown) => Iterable<SourceItem>,
): Format {
  return {
    name,
    read(record, context) {
      // This stops at the first fault. Parsing would keep an issue for each of a million entries.
      if (!z.validate(schema, record)) return undefined;
      const data = schema.parse(record);
      context.skipUnread(record, data);
      return marked(read(data, context, record), record, context);
    },
  };
}

const CREATION_FIELDS = ["createdAt", "created_at", "created", "timestamp", "date"];
const DATING = new Set([...CREATION_NAMES, "timestamp"]);
const DELETION_FIELDS = ["deleted", "isDeleted", "is_deleted", "deletedAt", "deleted_at", "state", "status"];
/** For the schema of a part of a record, so that the part can be given to `marked`. */
export const MARK_FIELDS: Record<never, never> = Object.fromEntries(
  [...CREATION_FIELDS, ...DELETION_FIELDS].map((name) => [name, z.unknown().optional()]),
);

/** Gives items what their record says in the same way in any format: when it was made, and whether it is excluded. */
export function* marked(items: Iterable<SourceItem>, record: unknown, context: ImportContext): Generator<SourceItem> {
  const fields = isPlainObject(record) ? record : {};
  const exclusion = exclusionOf(Object.entries(fields));
  const created = CREATION_FIELDS.map((name) => fields[name]).find(Boolean);
  const validFrom = (typeof created === "string" || typeof created === "number") && readDate(created, undefined, "UTC");
  for (const item of items) {
    const { memory, id, former = { memory, id } } = item;
    // A key's holders are ordered by their times, so one must not be moved behind another.
    const undated = memory.validFrom === undefined && memory.key === undefined;
    if (undated && created && !validFrom) context.skip("a time of creation that is not a date");
    yield {
      ...item,
      ...(undated && validFrom && { memory: { ...memory, validFrom }, former }),
      exclusion: item.exclusion ?? exclusion,
    };
  }
}

/** When a record says that it was made, unless that reads both ways. */
export function creationOf(record: object): string | undefined {
  const created = CREATION_FIELDS.map((name) => (record as Record<string, unknown>)[name]).find(Boolean);
  const order = orderOf(created);
  return created && order !== "either" ? readDate(plain(created), order, "UTC") : undefined;
}

/** Gives an item that has no time one from where 9fdb9eb did not look. */
export function dated(item: SourceItem, validFrom: string | undefined): SourceItem {
  const { memory } = item;
  const isUndated = memory.validFrom === undefined && memory.key === undefined;
  return isUndated && validFrom ? { ...item, memory: { ...memory, validFrom }, earlier: item.earlier ?? item } : item;
}

/** Some stores keep the time of creation among the metadata, where a row also has the columns that are no field's. */
export function datedByMetadata(item: SourceItem): SourceItem {
  const [, created] = Object.entries(item.memory.metadata ?? {}).find(([it]) => DATING.has(spellingOf(it))) ?? [];
  return dated(item, creationOf({ created }));
}
