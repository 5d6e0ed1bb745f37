import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { chunksOf } from "../../packages/engine/src/features/memories/chunks.ts";
import { failure, listed, openEmbedded, recalled, storeOn, ways } from "../support/stores.ts";

const POLICY = `---
title: Policy
---
# Shop

## Refunds
Within 30 days.

\`\`\`sh
# not a heading
\`\`\`

Shipping
--------
Free over 50.

## Coming soon
`;

const prose = (count) =>
  fc
    .sample(fc.lorem({ maxCount: 6, mode: "sentences" }), { seed: 3, numRuns: count, unbiased: true })
    .map((text, n) => `${n} ${text}`);

describe.each(ways)("documents ($name)", ({ create }) => {
  test("chunks follow the headings, and adding it again touches only those that changed", async () => {
    const { ana } = await storeOn(create());
    await ana.remember({ kind: "knowledge", text: "A note", source: { reference: "policy.md" } });
    const first = await ana.addDocument({ name: "policy.md", text: POLICY });
    expect(await listed(ana, { metadata: { document: "policy.md" } })).toEqual([
      "---\ntitle: Policy\n---",
      "Shop > Refunds\n\nWithin 30 days.\n\n```sh\n# not a heading\n```",
      "Shop > Shipping\n\nFree over 50.",
      "Shop > Coming soon",
    ]);
    expect(await ana.get(first.added[2])).toMatchObject({
      kind: "knowledge",
      source: { reference: "policy.md" },
      metadata: { headings: ["Shop", "Shipping"] },
    });
    const asSaved = `\ufeff${POLICY.replaceAll("\n", "\r\n")}\r\n`;
    expect(await ana.addDocument({ name: "policy.md", text: asSaved })).toMatchObject({
      unchanged: 4,
      revision: first.revision,
    });

    const text = POLICY.replace("30 days", "14 days").replace("## Coming soon", "## Gifts\nWrapped.");
    expect(await ana.addDocument({ name: "policy.md", text }, { reason: "new terms" })).toMatchObject({
      added: { length: 2 },
      superseded: [first.added[1]],
      forgotten: [first.added[3]],
      unchanged: 2,
    });
    expect(await recalled(ana, "refunds")).toEqual([expect.stringContaining("14 days")]);
    expect(await recalled(ana, "refunds", { asOf: first.revision })).toEqual([expect.stringContaining("30 days")]);
    expect(await listed(ana)).toContain("A note");
  });
});

test("a long document takes several commits, and an edit leaves the chunks after it alone", async () => {
  const { ana } = await openEmbedded();
  const paragraphs = prose(2_000);
  const add = () => ana.addDocument({ name: "book", text: paragraphs.join("\n\n"), format: "text" });
  const [first, second] = await Promise.all([add(), add(), ana.addDocument({ name: "other", text: "x" })]);
  const chunks = await listed(ana, { limit: 10_000, metadata: { document: "book" } });
  expect([chunks.join("\n\n"), first.added.length + second.added.length]).toEqual([
    paragraphs.join("\n\n"),
    chunks.length,
  ]);
  paragraphs.splice(10, 0, "A new paragraph.");
  expect((await add()).added.length).toBeLessThan(4);
  await expect(ana.addDocument({ name: "x", text: "x".repeat(1_000_001) })).rejects.toMatchObject(failure("too_large"));
});

test("chunking loses no word of a body, and makes no chunk too long or broken", () => {
  const line = fc.oneof(
    fc.lorem({ maxCount: 400 }),
    fc.constantFrom(
      "",
      "# a",
      "### b",
      "```",
      "- item",
      "    code",
      "😀".repeat(900),
      "字。".repeat(700),
      "> # quoted",
    ),
  );
  const property = fc.property(fc.array(line, { maxLength: 30 }), (lines) => {
    const chunks = chunksOf(lines.join("\n"), "markdown");
    const letters = (text) => text.replace(/^#+ [ab]$/gm, "").replace(/\s/g, "");
    expect(letters(chunks.map(({ body }) => body).join("\n"))).toBe(letters(lines.join("\n")));
    expect(chunks.filter(({ body }) => body.length > 1_000 || !body.isWellFormed())).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("two versions that are added at once do not undo each other for ever", async () => {
  const { ana } = await openEmbedded();
  const version = (word) => ({ name: "d", text: Array.from({ length: 800 }, (_, n) => `# ${n}\n${word}`).join("\n") });
  const tries = await Promise.allSettled(["old", "new"].map((word) => ana.addDocument(version(word))));
  expect(tries.map(({ reason }) => reason?.code)).toContain("conflict");
  await ana.addDocument(version("new"));
  expect((await listed(ana, { limit: 2_000 })).filter((text) => text.endsWith("new"))).toHaveLength(800);
});
