import { AnnalistError } from "@annalist/core";
import type { Embedder, Row } from "@annalist/engine";

// What the adapters of one port have in common, whatever they store in.

/** A page of the log stops once it has passed this size. */
export const PAGE_BYTES = 4 * 1024 * 1024;

export function unreadable(space: string, revision: number): never {
  throw new AnnalistError("corrupt", `${space}: event ${revision} was changed: it cannot be decoded`);
}

/** A row as JSON, beside the bytes that JSON cannot hold. */
export interface SplitRow {
  clear: string;
  sealed: Uint8Array;
}

/** The fields go by position, since their names would take as much room as their values. Those that few rows have come last. */
export function splitRow({ revision, recordedAt, created, standing, content, session, derivedFrom }: Row): SplitRow {
  const { id, version, validFrom, ...validity } = standing;
  const { sealed, labels, early, priority, size, names, slot, written } = content;
  const since = validFrom === recordedAt ? undefined : validFrom;
  const rare = [
    names,
    since,
    slot,
    Object.keys(validity).length > 0 ? validity : undefined,
    derivedFrom,
    session,
    written,
  ];
  const fields = [id, version, revision, created, recordedAt, labels, Number(early), priority, size, ...rare];
  while (fields.at(-1) === undefined) fields.pop();
  return { clear: JSON.stringify(fields), sealed };
}

export function joinRow({ clear, sealed }: SplitRow): Row {
  const fields = JSON.parse(clear).map((field: unknown) => field ?? undefined);
  const [id, version, revision, created, recordedAt, labels, early, priority, size, ...rare] = fields;
  const [names, validFrom = recordedAt, slot, validity, derivedFrom, session, written] = rare;
  const standing = { id, version, validFrom, ...validity };
  const content = { sealed, written, names, slot, labels, early: early === 1, priority, size };
  return { revision, recordedAt, created, session, derivedFrom, standing, content };
}

/** The embedder that a search index serves. */
export type Model = Pick<Embedder, "id" | "dimensions">;

/** The vectors of a text's passages, from their bytes laid end to end. */
export function splitVectors({ buffer, byteOffset, length }: Uint8Array, dimensions: number): Int8Array[] {
  const vectors: Int8Array[] = [];
  for (let at = 0; at < length; at += dimensions) vectors.push(new Int8Array(buffer, byteOffset + at, dimensions));
  return vectors;
}

export function joinVectors(vectors: Int8Array[]): Buffer {
  return Buffer.concat(vectors.map(({ buffer, byteOffset, length }) => new Uint8Array(buffer, byteOffset, length)));
}

export function variantOf(model: Model | undefined): string {
  return model ? `${model.id}/${model.dimensions}` : "";
}
