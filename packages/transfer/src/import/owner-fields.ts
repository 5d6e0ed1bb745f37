import { AnnalistError, isPlainObject, tryJson } from "@annalist/core";
import { spellingOf } from "./field-schemas.ts";

/** The names of an owner's field, the surest first. A spreadsheet may put a container's name before one. */
const NAMES = "userid ownerid enduserid customerid useruuid useremail username user owner".split(" ");
/** These count where none of those does. In a note or a chat they are about its subject or its speaker. */
const OTHER_NAMES = `userkey memberid patientid studentid personid employeeid customeremail customer patient profileid
  accountid clientid tenantid uid email`.split(/\s+/);
/** Where programs keep what they say about a record. */
const CONTAINER =
  /^(c?metadata|meta|payload|attributes|properties|data|kwargs|additionalkwargs|configurable|config|context|scope|filters|extra|info)/;
/** LangGraph's store has the owner in a `namespace`, such as `["memories", "ana"]`, beside parts like these. */
const SHELF =
  /^(users?|memor(y|ies)|profiles?|preferences|facts|instructions|semantic|episod(ic|es)|procedural|default|)$/i;
const DEPTH = 3;

type Fields = Map<string, unknown>;

/** Whose a record is, wherever it says so. */
export function ownerWithin(record: object): string | undefined {
  const levels = levelsOf(record);
  return firstAmong(NAMES, levels) ?? levels.map(namespaceIn).find(Boolean) ?? firstAmong(OTHER_NAMES, levels);
}

/** Whose a note or a message is, if it says so plainly. */
export function plainOwnerWithin(record: object): string | undefined {
  return firstAmong(NAMES, levelsOf(record));
}

/** What else a record says of who its owner is. Two who have one name may differ in it. */
export function identityWithin(record: object): (string | undefined)[] {
  const levels = levelsOf(record);
  return [firstAmong(["userid", "ownerid", "useruuid"], levels), firstAmong(["tenantid"], levels)];
}

function firstAmong(names: string[], levels: Fields[]): string | undefined {
  for (const fields of levels) {
    for (const name of names) {
      const owner = fields.has(name) && !(name === "email" && isContact(fields)) && idIn(fields.get(name));
      if (owner) return owner;
    }
  }
  return undefined;
}

/** An address book's `email` is that of whom the entry is about. */
function isContact(fields: Fields): boolean {
  return [...fields.keys()].some((it) => /name$|^phone/.test(it));
}

/** A record's fields, and then those of each container in it. */
function levelsOf(record: object, depth = 0): Fields[] {
  const fields = Object.entries(record).map(([name, it]) => [spellingOf(name).replace(CONTAINER, ""), it] as const);
  const inner = fields.flatMap(([name, value]) => {
    const container = name === "" && depth < DEPTH && (typeof value === "string" ? tryJson(value) : value);
    return isPlainObject(container) ? levelsOf(container, depth + 1) : [];
  });
  return [new Map(fields), ...inner];
}

/** LangGraph's databases join a namespace with dots, and call it the `prefix` of a key. */
function namespaceIn(fields: Fields): string | undefined {
  const given = fields.get("namespace") ?? (fields.has("key") ? fields.get("prefix") : undefined);
  const parts = typeof given === "string" ? (tryJson(given) ?? given.split(".")) : given;
  return Array.isArray(parts) ? parts.filter((it) => !SHELF.test(it)).join("/") : undefined;
}

function idIn(value: unknown): string | undefined {
  const id = isPlainObject(value)
    ? (value.id ?? value.user_id ?? value._id ?? value.$oid ?? value.uid ?? value.email ?? value.username ?? value.name)
    : value;
  checkExact(id, "an owner's");
  return (typeof id === "string" && id.trim() !== "") || typeof id === "number" ? String(id) : undefined;
}

/** Two people's ids may be rounded to one number. */
export function checkExact(id: unknown, whose: string): void {
  if (typeof id !== "number" || Math.abs(id) <= Number.MAX_SAFE_INTEGER) return;
  throw new AnnalistError("invalid", `${whose} id, near ${id}, is too long to be exact as a number; put it in quotes`);
}
