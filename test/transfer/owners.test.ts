import { expect, test } from "vitest";
import { listed, openEmbedded } from "../support/stores.ts";
import { mem0 } from "./products.ts";
import { ANA, bytesOf, imported } from "./sources.ts";

const FILES = {
  "a field": (user_id, text) => [{ text, user_id }],
  "an object": (id, text) => [{ text, user: { id } }],
  "the metadata": (user_id, text) => [{ text, metadata: { user_id } }],
  "Mem0's metadata": (user_id, text) => [mem0(user_id.length, text, { metadata: { user_id } })],
  "a message's metadata": (userId, content) => [{ role: "user", content, metadata: { userId } }],
  "a wrapper's metadata": (user_id, content) => [{ metadata: { user_id }, messages: [{ role: "user", content }] }],
  "a chat's log": (user_id, text) => [{ user_id, sender: "bot", timestamp: "2024-01-01T10:00:00Z", text }],
  "a flattened column": (id, text) => `text,metadata.user_id\n${text},${id}`,
  "a cell of JSON": (id, text) => `text,metadata\n${text},"{""user_id"":""${id}""}"`,
  "a namespace": (id, text) => [{ namespace: ["memories", id], key: "hobby", text }],
  "a namespace with a kind": (id, text) => [{ namespace: ["memories", id, "semantic"], key: "hobby", text }],
  "a uid": (uid, text) => [{ text, uid }],
  "an address": (email, text) => [{ text, email }],
  "a customer's column": (id, text) => `Customer,Note\n${id},${text}`,
  "a database's id": ($oid, text) => [{ text, userId: { $oid } }],
  "a vector store's metadata": (account_id, text) => [{ text, cmetadata: { account_id } }],
  "a key's prefix": (id, text) => [{ prefix: `memories.${id}`, key: "hobby", text }],
  "a field after the list": (user_id, text) => JSON.stringify({ memories: [{ text }], user_id }),
  "front matter": (id, text) => `---\nuser_id: ${id}\n---\n- ${text}`,
};

test.each(Object.entries(FILES))("two owners in %s never share a space, in one file or in two", async (_, fileOf) => {
  const [al, bob] = [fileOf("al", "Skis"), fileOf("bob", "Rows")];
  const inTwo = [al, bob, bob, al];
  for (const files of typeof al === "string" ? [inTwo] : [inTwo, [[...al, ...bob]]]) {
    const { memory } = await openEmbedded();
    for (const file of files) await memory.import(bytesOf(file), ANA);
    const held = await Promise.all(["ana", "ana:al", "ana:bob"].map((name) => listed(memory.space(name))));
    expect([[...held[0], ...held[1]], held[2]]).toEqual([["Skis"], ["Rows"]]);
  }
});

test.each(["name,email,notes\nAl,al@example.com,Skis\nBo,bo@example.com,Rows", "---\nuid: 1\n---\n- Skis\n- Rows"])(
  "%j names no owner",
  async (content) => {
    const { memory, ana } = await openEmbedded();
    for (const file of ["text,user\nSails,cy", content]) await memory.import(bytesOf(file), ANA);
    expect(await listed(ana)).toEqual(["Sails", "Skis", "Rows"]);
  },
);

test("owners keep their spaces, whether they next come alone or together", async () => {
  const { memory } = await openEmbedded();
  for (const rows of ["Skis,al", "Skis,al\nRows,bo", "Sails,bo", "Cooks,al"])
    await memory.import(bytesOf(`text,user\n${rows}`), ANA);
  expect([await listed(memory.space("ana")), await listed(memory.space("ana:bo"))]).toEqual([
    ["Skis", "Cooks"],
    ["Rows", "Sails"],
  ]);
});

test("Mem0's rows that have no user go to the space that /mem0 keeps for their run, agent or app", async () => {
  const { memory } = await openEmbedded();
  const scopes = [
    { agent_id: "a" },
    { agent_id: "b" },
    { agent_id: "a", run_id: "r" },
    { agent_id: "a", user_id: "al" },
    {},
  ];
  await memory.import(bytesOf(scopes.map((scope, n) => mem0(n, `Fact ${n}`, scope))), ANA);
  const names = ["ana:%agent_id=a", "ana:%agent_id=b", "ana:%run_id=r", "ana:al", "ana"];
  for (const [n, name] of names.entries()) expect(await listed(memory.space(name))).toEqual([`Fact ${n}`]);
});

test("a second owner is told where their memories went", async () => {
  const { memory } = await openEmbedded();
  expect((await memory.import(bytesOf("text,user\nSkis,al"), ANA)).warnings).toEqual([]);
  expect((await memory.import(bytesOf("text,user\nRows,bo"), ANA)).warnings).toEqual([
    expect.stringContaining("ana:bo"),
  ]);
});

test("a person's account at Claude is no second owner", async () => {
  const { memory, ana } = await openEmbedded();
  await memory.import(bytesOf("text,user\nSkis,al"), ANA);
  for (const account_uuid of ["a1", "b2"])
    await memory.import(bytesOf({ account_uuid, conversations_memory: account_uuid }), ANA);
  expect([await listed(ana), await listed(memory.space("ana:b2"))]).toEqual([["Skis", "a1"], ["b2"]]);
});

test.each(["09:15:00-07:00", "09:15:00.000000-07", "09:15:00 -0700"])("a database's %s dates a row", async (time) => {
  const [memory] = await imported([mem0(1, "Skis", { createdAt: `2024-03-13 ${time}` })]);
  expect(Date.parse(memory.validFrom)).toBe(Date.parse("2024-03-13T16:15:00Z"));
});

test.each([{ id: "7" }, { id: mem0(1).id }])("a time among the metadata dates the row %j", async (row) => {
  const [memory] = await imported([{ ...row, memory: "Skis", metadata: { created_at: "2025-02-01T10:00:00Z" } }]);
  expect(memory.validFrom).toBe("2025-02-01T10:00:00Z");
});
