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

export function splitRow(row: Row): SplitRow {
  const { sealed, ...content } = row.content;
  return { clear: JSON.stringify({ ...row, content }), sealed };
}

export function joinRow({ clear, sealed }: SplitRow): Row {
  const row: Row = JSON.parse(clear);
  row.content.sealed = sealed;
  return row;
}

/** The embedder that a search index serves. */
export type Model = Pick<Embedder, "id" | "dimensions">;

export function variantOf(model: Model | undefined): string {
  return model ? `${model.id}/${model.dimensions}` : "";
}
