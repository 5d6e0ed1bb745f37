import { dot, normOf } from "@annalist/core";
import { expect, test } from "vitest";
import { VectorTable } from "./vector-table.ts";

test.each([
  [3, 20_000],
  [384, 9_000],
  [16_384, 80],
])("cosines of %i dimensions are exact at every size up to %i rows, with gaps", (dimensions, rows) => {
  const vectorAt = (row) => Int8Array.from({ length: dimensions }, (_, i) => ((row * 31 + i * i) % 255) - 127);
  const [table, other, query, expected] = [new VectorTable(), new VectorTable(), vectorAt(5), []];
  other.set(0, new Int8Array(700).fill(127));
  for (let row = 0; row < rows; row++) {
    const vector = vectorAt(row);
    if (row % 7 !== 3) table.set(row, vector);
    expected.push(row % 7 === 3 ? 0 : dot(vector, query) / (normOf(vector) * normOf(query)));
    if (row !== rows - 1 && (row & (row - 1)) !== 0) continue;
    other.cosines(new Int8Array(700).fill(127), 1);
    expect([...table.cosines(query, row + 1)]).toEqual(expected);
  }
});
