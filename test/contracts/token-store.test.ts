import { describe, expect, test } from "vitest";
import { backends } from "../support/backends.ts";

const record = (name, prefixes = "all") => ({ name, role: "read", prefixes, createdAt: "2026-01-01T00:00:00.000Z" });

describe.each(backends)("the $name token store", ({ create }) => {
  test("a token is found by its hash from another connection, and listed by name", async () => {
    const connect = create();
    const [{ tokens }, other] = [await connect(), await connect()];
    expect([await tokens.add("h1", record("zed", ["a", "%"])), await tokens.add("h2", record("abe"))]).toEqual([
      true,
      true,
    ]);
    expect([await other.tokens.find("h1"), await other.tokens.find("h3")]).toEqual([
      record("zed", ["a", "%"]),
      undefined,
    ]);
    expect(await other.tokens.list()).toEqual([record("abe"), record("zed", ["a", "%"])]);
  });

  test("tokens are found by their exact names, with their spaces and expiry", async () => {
    const { tokens } = await create()();
    const child = { ...record("a/b", []), spaces: ["ana"], expiresAt: "2027-01-01T00:00:00.000Z" };
    for (const it of [child, record("a/b/c"), record("a"), record("1")]) await tokens.add(`hash of ${it.name}`, it);
    expect(await tokens.named(["a/b", "absent", "a", "1"])).toEqual([record("1"), record("a"), child]);
  });

  test("a revocation keeps its first time, and the name stays taken", async () => {
    const { tokens } = await create()();
    await tokens.add("h1", record("bot"));
    await tokens.revoke("bot", "first");
    expect(await tokens.revoke("bot", "second")).toEqual({ ...record("bot"), revokedAt: "first" });
    expect([await tokens.add("h2", record("bot")), await tokens.find("h2"), await tokens.revoke("other", "x")]).toEqual(
      [false, undefined, undefined],
    );
    expect(await tokens.find("h1")).toMatchObject({ revokedAt: "first" });
  });
});
