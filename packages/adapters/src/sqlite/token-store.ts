import type { TokenRecord, TokenStore } from "@annalist/engine";
import type { Database, Layout } from "./database.ts";

export const TOKENS_LAYOUT: Layout = {
  version: 1,
  durable: true,
  schema: "CREATE TABLE tokens (name TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, record TEXT NOT NULL)",
};

const ADD = "INSERT OR IGNORE INTO tokens VALUES (?, ?, ?)";
const NAMED = "SELECT record FROM tokens WHERE name IN (SELECT value FROM json_each(?)) ORDER BY name";
const REVOKE = "UPDATE tokens SET record = json_insert(record, '$.revokedAt', ?) WHERE name = ? RETURNING record";

export function tokenStore(db: Database): TokenStore {
  const records = (sql: string, ...parameters: string[]): TokenRecord[] =>
    db.all<{ record: string }>(sql, ...parameters).map(({ record }) => JSON.parse(record));

  return {
    add: (hash, record) => db.write(() => db.run(ADD, record.name, hash, JSON.stringify(record)).changes > 0),
    find: (hash) => db.peek(() => records("SELECT record FROM tokens WHERE hash = ?", hash)[0]),
    named: (names) => db.peek(() => records(NAMED, JSON.stringify(names))),
    list: () => db.read(() => records("SELECT record FROM tokens ORDER BY name")),
    async rescope(name, scope) {
      await db.write(() =>
        db.run("UPDATE tokens SET record = json_patch(record, ?) WHERE name = ?", JSON.stringify(scope), name),
      );
      await db.peek(() => db.run("VACUUM"));
      await db.scrub();
    },
    revoke: (name, at) => db.write(() => records(REVOKE, at, name)[0]),
  };
}
