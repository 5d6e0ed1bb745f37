import { createDecipheriv, createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import canonicalize from "canonicalize";
import { describe, expect, test } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { archiveOf, openEmbedded, recalled } from "../support/stores.ts";
import { answersOf } from "./answers.ts";

const versions = readdirSync(import.meta.dirname).filter((name) => /^v\d+$/.test(name));

describe.each(versions)("the golden files of format %s", (version) => {
  const folder = join(import.meta.dirname, version);
  const archive = readFileSync(join(folder, "archive.jsonl"), "utf8");
  const answers = JSON.parse(readFileSync(join(folder, "answers.json"), "utf8"));
  function copyOfStore() {
    const dir = temporaryFolder();
    cpSync(join(folder, "store"), dir, { recursive: true });
    return dir;
  }

  test("the store opens, gives the same answers and archive, and takes new writes", async () => {
    const { memory } = await openEmbedded({ dir: copyOfStore() });
    expect(await answersOf(memory)).toEqual(answers);
    expect(await archiveOf(memory)).toBe(archive);
    const ana = memory.space("acme:user:ana");
    await ana.remember({ key: "city", text: "Lives in Oslo" });
    expect(await recalled(ana, "lives")).toEqual(["Lives in Oslo"]);
    expect(await memory.verify()).toMatchObject({ ok: true });
  });

  test("the archive imports and gives the same answers", async () => {
    const { memory } = await openEmbedded();
    await memory.import(join(folder, "archive.jsonl"));
    expect(await answersOf(memory)).toEqual(answers);
  });

  test("hashes, digests and seals are what format.md says, checked without the product's code", () => {
    const sha256 = (data) => createHash("sha256").update(canonicalize(data)).digest("hex");
    const dir = copyOfStore();
    const db = new DatabaseSync(join(dir, "log.db"));
    db.prepare("ATTACH ? AS keys").run(join(dir, "keys.db"));
    const stored = db.prepare(
      "SELECT sealed, key FROM events JOIN keys USING (space) WHERE space = ? AND revision = ? AND id = ?",
    );
    const events = archive
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .filter((line) => line.type);
    expect(events.length).toBeGreaterThan(10);
    for (const [index, { hash, payload, stream, ...shown }] of events.entries()) {
      const { actor, session, ...nameless } = shown;
      const clear = { ...(shown.names ? nameless : shown), space: stream ?? shown.space };
      const secret = stream && db.prepare("SELECT secret FROM spaces WHERE id = ?").get(stream).secret;
      if (secret) expect(stream).toBe(`:${sha256({ name: shown.space, secret }).slice(0, 32)}`);
      if (secret && clear.names) {
        const unwrap = createDecipheriv(
          "id-aes256-wrap-pad",
          Buffer.from(secret, "hex"),
          Buffer.from("a65959a6", "hex"),
        );
        expect(JSON.parse(unwrap.update(clear.names, "base64url"))).toEqual({ actor, session });
      }
      expect([sha256(clear), clear.previous]).toEqual([
        hash,
        clear.revision === 1 ? "0".repeat(64) : events[index - 1].hash,
      ]);
      const { sealed, key } = stored.get(clear.space, clear.revision, clear.id);
      if (payload === null) {
        expect(Buffer.from(key).toString()).toBe("erased".padEnd(32, "."));
        continue;
      }
      const decipher = createDecipheriv("aes-256-gcm", key, sealed.subarray(0, 12)).setAuthTag(sealed.subarray(-16));
      expect(JSON.parse(Buffer.concat([decipher.update(sealed.subarray(12, -16)), decipher.final()]))).toEqual(payload);
      expect(sha256(payload)).toBe(clear.digest);
    }
    db.close();
  });
});
