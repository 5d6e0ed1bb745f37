import { deflateSync, inflateSync } from "node:zlib";
import type { ClearEvent } from "@annalist/core";

// This file is a stored format. docs/contributing/format.md describes it and a golden test pins it.
// The clear part is compressed so that a full batch fits the server's default limit of 1 MiB for an append.

const COMMON =
  '"derivedFrom":["session":"validTo":"expiresAt":"supersededBy":"actor":"idempotency":"type":"remembered","id":"' +
  '"standings":[{"id":"version":1,"validFrom":"}],"digest":"previous":"hash":"revision":"commit":"recordedAt":"';

function dictionaryOf(space: string): Buffer {
  return Buffer.from(`${COMMON}{"format":1,"space":${JSON.stringify(space)},`);
}

/** The client takes anything but a plain Uint8Array for JSON. */
export function encodeClear(space: string, clear: ClearEvent): Uint8Array {
  return new Uint8Array(deflateSync(JSON.stringify(clear), { dictionary: dictionaryOf(space) }));
}

export function decodeClear(space: string, metadata: unknown): ClearEvent | undefined {
  try {
    return JSON.parse(inflateSync(metadata as Uint8Array, { dictionary: dictionaryOf(space) }).toString());
  } catch {
    return undefined;
  }
}
