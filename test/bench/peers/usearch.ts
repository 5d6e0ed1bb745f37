import { quantize } from "@annalist/core";
import { exactSearch, MetricKind } from "usearch";
import { DIMENSIONS, vectorOf } from "../sample.ts";
import type { Peer, Search } from "../speed/rig.ts";

/** The floor: a native SIMD scan of the same bytes, with no keywords, filters, time or storage. */
export async function open(): Promise<Peer> {
  const all: string[] = [];
  return {
    async add(texts) {
      for (const text of texts) all.push(text);
    },
    async searches() {
      const bytes = new Int8Array(all.length * DIMENSIONS);
      for (const [row, text] of all.entries()) bytes.set(quantize(vectorOf(text)), row * DIMENSIONS);
      const on =
        (threads: number): Search =>
        async (query) => {
          const { keys } = exactSearch(bytes, quantize(vectorOf(query)), DIMENSIONS, 10, MetricKind.Cos, threads);
          return Array.from(keys, (row) => all[Number(row)]);
        };
      return { "scan on one thread": on(1), "scan on every core": on(0) };
    },
  };
}
