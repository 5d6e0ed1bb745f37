import { AnnalistError, isPlainObject, tryJson } from "@annalist/core";
import { spellingOf } from "./field-schemas.ts";

/** The names of an owner's field, the surest first. A spreadsheet may put a container's name before one. */
const NAMES = ["userid", "ownerid", "enduserid", "customerid", "useruuid", "useremail", "username", "user", "owner"];
/** Where programs keep what they say about a record. */
const CONTAINER =
  /^(metadata|meta|payload|attributes|properties|data|kwargs|additionalkwargs|config|configurable|scope|filters)/;
/** LangGraph's store has the owner in a `namespace`, such as `["memories", "ana"]`, beside parts like these. */
const SHELF = /^(users?|memor(y|ies)|profiles?|preferences|facts|instructions)$/i;
const DEPTH = 3;

/** Whose a record is, wherever it says so. */
export function ownerWithin(record: object, depth = 0): string | undefined {
  const fields = Object.entries(record).map(([name, value]) => [spellingOf(name), value] as const);
  const named = new Map(fields.map(([name, value]) => [name.replace(CONTAINER, ""), value]));
  for (const name of NAMES) {
    const owner = idIn(named.get(name));
    if (owner) return owner;
  }
  for (const [name, value] of depth < DEPTH ? fields : []) {
    const inner = name.replace(CONTAINER, "") === "" && (typeof value === "string" ? tryJson(value) : value);
    const owner = isPlainObject(inner) && ownerWithin(inner, depth + 1);
    if (owner) return owner;
  }
  const namespace = named.get("namespace");
  return (Array.isArray(namespace) && namespace.filter((it) => !SHELF.test(it)).join("/")) || undefined;
}

function idIn(value: unknown): string | undefined {
  const id = isPlainObject(value) ? (value.id ?? value.user_id ?? value.email ?? value.name) : value;
  if (typeof id === "number" && Math.abs(id) > Number.MAX_SAFE_INTEGER) {
    throw new AnnalistError(
      "invalid",
      `an owner's id, near ${id}, is too long to be exact as a number; put it in quotes`,
    );
  }
  return (typeof id === "string" && id.trim() !== "") || typeof id === "number" ? String(id) : undefined;
}
