import { test } from "vitest";
import { forgotten, given, NOW, remembered, revised, standing } from "../../../../test/support/decider.ts";

const merge = (version = 1, more = {}) => ({
  type: "merge",
  memories: [
    { id: "a", version: 1 },
    { id: "b", version },
  ],
  keep: "a",
  ...more,
});
const result = (fields) => {
  const replaced = (id) => standing(id, { validTo: NOW, supersededBy: "new" });
  return remembered("new", { text: "a", derivedFrom: ["a", "b"], ...fields }, replaced("a"), replaced("b"));
};

test("a merge says what the kept memory does, takes the details that it lacks, and replaces both", () =>
  given(
    remembered("a", { tags: ["x"], importance: 0.9, metadata: { from: "a" } }),
    remembered("b", { tags: ["y"], importance: 0.1, metadata: { from: "b", page: 2 }, pinned: true }),
  )
    .when(merge())
    .thenEvents(result({ tags: ["x", "y"], importance: 0.9, metadata: { from: "a", page: 2 }, pinned: true })));

test("a merge may give a text of its own, and keeps a member's key", () =>
  given(remembered("a", { key: "drink" }), remembered("b"))
    .when(merge(1, { text: "Both" }))
    .thenEvents(result({ text: "Both", key: "drink" })));

test("an untrusted member lends a trusted result only its tags", () =>
  given(remembered("a"), remembered("b", { tags: ["y"], pinned: true, source: { trust: "untrusted" } }))
    .when(merge())
    .thenEvents(result({ tags: ["y"], source: { trust: "trusted" } })));

test("two keys cannot be merged", () =>
  given(remembered("a", { key: "drink" }), remembered("b", { key: "food" }))
    .when(merge())
    .thenRefuses("conflict", "cannot hold both the keys"));

test("a member that has changed since it was read is not merged", () =>
  given(remembered("a"), remembered("b"), revised("b", { text: "Other" }))
    .when(merge(1))
    .thenRefuses("conflict", "memory b is at version 2, not 1"));

test("a forgotten member is not merged", () =>
  given(remembered("a"), remembered("b"), forgotten(standing("b")))
    .when(merge(2))
    .thenRefuses("conflict", "cannot be merged"));
