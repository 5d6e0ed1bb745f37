import { findByFirstRules } from "@annalist/adapters";
import { expect, test } from "vitest";
import { backends } from "../support/backends.ts";
import { listed, openEmbedded, storeOn } from "../support/stores.ts";

const lines = (...rows) => Buffer.from(rows.map((row) => JSON.stringify(row)).join("\n"));
const token = `ghp_${"a1".repeat(18)}`;

test.each([
  ["ids", lines({ id: "a", text: `PIN 4821, ${token}` }, { id: "b", text: `PIN 7730, ${token}` })],
  ["no ids", lines({ text: `PIN 4821, ${token}` }, { text: `PIN 7730, ${token}` })],
  ["notes", Buffer.from(`- PIN 4821, ${token}\n- PIN 7730, ${token}\n`)],
])("a file with %s that was imported under the earlier rules is corrected, and not doubled", async (_, file) => {
  const connect = backends[0].create();
  const earlier = await storeOn(connect, { secrets: { find: findByFirstRules, redactAll: false } });
  await earlier.memory.import(file, { space: "ana" });
  expect(await listed(earlier.ana)).toEqual(["PIN 4821, [REDACTED]", "PIN 7730, [REDACTED]"]);

  const { memory, ana } = await storeOn(connect);
  expect(await memory.import(file, { space: "ana" })).toMatchObject({ imported: 0, revised: 2 });
  expect(await memory.import(file, { space: "ana" })).toMatchObject({ imported: 0, skipped: 2 });
  expect(await listed(ana)).toEqual(["PIN [REDACTED], [REDACTED]", "PIN [REDACTED], [REDACTED]"]);
});

test("a fingerprint does not depend on the secret that was redacted", async () => {
  const { memory } = await openEmbedded();
  const fingerprintOf = async (pin) => {
    await memory.import(lines({ text: `PIN ${pin}` }), { space: pin });
    return (await memory.space(pin).list()).memories[0].source?.fingerprint;
  };
  expect(await fingerprintOf("4821")).toBe(await fingerprintOf("7730"));
});
