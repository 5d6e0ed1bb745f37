import { createHash } from "node:crypto";
import { startServer } from "@annalist/api";
import { connect } from "annalist/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { backends } from "../support/backends.ts";
import { serve } from "../support/processes.ts";
import { collect, DAY, failure, stillClock, storeOn } from "../support/stores.ts";

async function served(create) {
  const clock = stillClock();
  const { memory: owner, engine, storage } = await storeOn(create(), { clock });
  const { url, stop } = await startServer(engine, { port: 0 }, { version: "test", log() {} });
  onTestFinished(stop);
  const as = ({ token }) => {
    const client = connect({ url, token, retries: 0 });
    onTestFinished(() => client.close());
    return client;
  };
  const admin = async (name, scope, creator = owner) =>
    as(await creator.createToken({ name, role: "admin", ...scope }));
  return { owner, as, admin, clock, storage, url };
}

describe.each(backends)("tokens in the $name store", ({ create }) => {
  const names = async (store) => (await store.listTokens()).tokens.map(({ name }) => name);

  test("a token that an earlier release stored still writes under its prefix, for ever", async () => {
    const { as, storage, clock } = await served(create);
    const record = { name: "old", role: "write", prefixes: ["acme"], createdAt: "2025-01-01T00:00:00.000Z" };
    await storage.tokens.add(createHash("sha256").update("annalist_old").digest("hex"), record);
    clock.now += 10_000 * DAY;
    const written = await as({ token: "annalist_old" }).space("acme:ana").remember({ text: "x" });
    expect(written.outcome).toBe("created");
  });

  test("expiry refuses the next request, and ends open feeds", async () => {
    const { owner, as, clock } = await served(create);
    await owner.space("ana").remember({ text: "x" });
    const guest = as(await owner.createToken({ spaces: ["ana"], expires: "1h" }));
    clock.now += 3_599_999;
    const feeds = [guest, guest.space("ana")].map((it) => it.events({ follow: true })[Symbol.asyncIterator]());
    for (const feed of feeds) await feed.next();
    clock.now += 1;
    const expired = failure("unauthorized", "expired at 2026-01-01T01:00:00.000Z");
    const calls = [...feeds.map((feed) => feed.next()), guest.whoami()];
    await Promise.all(calls.map((call) => expect(call).rejects.toMatchObject(expired)));
  });

  test("a new token exceeds neither its creator's spaces nor its lifetime", async () => {
    const { admin, owner } = await served(create);
    const acme = await admin("acme", { prefixes: ["acme"], spaces: ["shared"], expires: "2d" });
    for (const more of [
      { prefixes: "all" },
      { prefixes: ["shared"] },
      { prefixes: ["acme", "acme-corp"] },
      { spaces: ["shared:x"] },
      { spaces: ["acme"], expires: "49h" },
    ]) {
      await expect(acme.createToken(more)).rejects.toMatchObject(failure("forbidden"));
    }
    for (const unclear of [{}, { spaces: [] }, { spaces: ["acme"], prefixes: "all" }, { prefixes: "acme" }]) {
      await expect(owner.createToken(unclear)).rejects.toMatchObject(failure("invalid", "prefixes"));
    }
    expect(await names(owner)).toEqual(["acme"]);
    expect(await acme.createToken({ prefixes: ["acme:user"], spaces: ["shared"] })).toMatchObject({
      role: "read",
      expiresAt: "2026-01-03T00:00:00.000Z",
    });
    const expires = new Date("2026-01-02T00:00:00Z");
    expect((await acme.createToken({ spaces: ["acme"], expires })).expiresAt).toBe(expires.toISOString());
  });

  test("an admin lists and revokes only what is within its spaces, and cannot tell that more exists", async () => {
    const { admin, owner } = await served(create);
    const acme = await admin("acme", { prefixes: ["acme"] });
    const desk = await admin("desk", { spaces: ["acme"] });
    const refusal = () => acme.revokeToken("both").catch(({ code, message }) => [code, message]);
    const whileAbsent = await refusal();
    await admin("both", { prefixes: ["acme"], spaces: ["globex"] });
    const root = await admin("root", { prefixes: "all" });
    expect([whileAbsent[0], await refusal()]).toEqual(["not_found", whileAbsent]);
    expect([await names(desk), await names(acme)]).toEqual([["desk"], ["acme", "desk"]]);
    expect(await root.listTokens()).toEqual(await owner.listTokens());
    expect(JSON.stringify(await root.listTokens())).not.toMatch(/annalist_|revokedAt/);
    await acme.revokeToken("desk");
    await expect(desk.whoami()).rejects.toMatchObject(failure("unauthorized"));
  });

  test("a name that an admin chooses passes for no other actor, and clashes with no other admin's", async () => {
    const { admin, owner } = await served(create);
    const acme = await admin("acme", { prefixes: ["acme"] });
    await admin("globex", { prefixes: ["globex"] });
    for (const name of ["globex", "retention"])
      await (await admin(name, { spaces: ["acme"] }, acme)).space("acme").remember({ text: name });
    expect((await collect(owner.events())).map(({ actor }) => actor)).toEqual(["acme/globex", "acme/retention"]);
    await expect(admin("globex", { spaces: ["acme"] }, acme)).rejects.toMatchObject(failure("conflict"));
    await expect(admin("globex/bot", { spaces: ["acme"] }, acme)).rejects.toMatchObject(failure("invalid", "name"));
    const long = await admin("x".repeat(64), { spaces: ["acme"] }, acme);
    await expect(admin("x".repeat(64), { spaces: ["acme"] }, long)).rejects.toMatchObject(
      failure("too_large", "creators"),
    );
  });

  test("revoking an admin revokes what it created, and what those created", async () => {
    const { admin, owner } = await served(create);
    const scope = { prefixes: ["acme"] };
    const child = await admin("b", scope, await admin("a", scope));
    const [grandchild, neighbour] = [await admin("c", scope, child), await admin("ab", scope)];
    const { descendants, revokedAt } = await owner.revokeToken("a");
    expect(descendants).toEqual(["a/b", "a/b/c"]);
    for (const it of [child, grandchild])
      await expect(it.whoami()).rejects.toMatchObject(failure("unauthorized", "revoked"));
    const { tokens } = await neighbour.listTokens();
    expect(tokens.map((it) => it.revokedAt)).toEqual([revokedAt, revokedAt, revokedAt, undefined]);
  });
});

test("a tenant's tokens share its limits, and those that an admin of all spaces creates have their own", async () => {
  const { admin, url } = await served(backends[0].create);
  const scope = { prefixes: ["acme"] };
  const root = await admin("root", { prefixes: "all" });
  const acme = await admin("acme", scope, root);
  const [first, second, other] = await Promise.all([acme, acme, root].map((it) => it.createToken(scope)));
  const closing = new AbortController();
  onTestFinished(() => closing.abort());
  const open = ({ token }) =>
    fetch(`${url}/v1/events`, { headers: { authorization: `Bearer ${token}` }, signal: closing.signal });
  const feeds = [];
  for (const token of [...Array(200).fill(first), second, other]) feeds.push(await open(token));
  expect(feeds.slice(-3).map(({ status }) => status)).toEqual([200, 429, 200]);
});

test("the client does not retry createToken, which could leave a token that nobody holds", async () => {
  let requests = 0;
  const url = await serve((_, response) => response.writeHead(503).end(String(++requests)));
  await expect(connect({ url, token: "x" }).createToken({ spaces: ["ana"] })).rejects.toMatchObject(
    failure("unavailable"),
  );
  expect(requests).toBe(1);
});
