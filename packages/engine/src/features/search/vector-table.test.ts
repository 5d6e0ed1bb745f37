import { dot, normOf } from "@annalist/core";
import { expect, test } from "vitest";
import { VectorTable } from "./vector-table.ts";

test.each([
  [3, 20_000],
  [100, 12_000],
  [384, 9_000],
  [16_384, 80],
])("cosines of %i dimensions are exact at every size up to %i rows", (dimensions, rows) => {
  const vectorAt = (row) => Int8Array.from({ length: dimensions }, (_, i) => ((row * 31 + i * i) % 255) - 127);
  const [table, other, query, expected] = [new VectorTable(), new VectorTable(), vectorAt(5), []];
  other.add(new Int8Array(700).fill(127));
  for (let row = 0; row < rows; row++) {
    const vector = row % 7 === 3 ? new Int8Array(dimensions) : vectorAt(row);
    table.add(vector);
    expected.push(row % 7 === 3 ? 0 : dot(vector, query) / (normOf(vector) * normOf(query)));
    if (row !== rows - 1 && (row & (row - 1)) !== 0) continue;
    other.compare(new Int8Array(700).fill(127));
    const { cosine, scan } = table.compare(query);
    expect(expected.map((_, place) => cosine(place))).toEqual(expected);

    // The first row with a positive cosine sets a bar, which others reach exactly.
    const [bar, near] = [expected.find((it) => it > 0), []];
    scan(row + 1, (place, found) => near.push([place, found, cosine(place)]) && bar);
    expect(near).toEqual(expected.flatMap((it, place) => (it >= bar ? [[place, it, it]] : [])));
  }
});
