import canonicalize from "canonicalize";
import fc from "fast-check";
import { expect, test } from "vitest";
import { byteLength, canonical } from "./json.ts";

test("canonical JSON is what RFC 8785's reference implementation gives, and its bytes are counted rightly", () => {
  const keyed = fc.dictionary(
    fc.constantFrom("10", "9", "", "__proto__", "toJSON", "😀", "\uffff", "A", "a"),
    fc.integer(),
  );
  const property = fc.property(fc.oneof(fc.jsonValue({ stringUnit: "binary" }), keyed), (data) => {
    expect(canonical(data)).toBe(canonicalize(data));
    expect(byteLength(data)).toBe(Buffer.byteLength(JSON.stringify(data)));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
