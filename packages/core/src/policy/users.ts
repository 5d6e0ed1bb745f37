import { AnnalistError, parse, quote } from "../model/errors.ts";
import { parentOf, spaceName } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { normalized } from "../text/words.ts";
import type { Grant } from "./grant.ts";

// Other products' callers name a user by an id of their own. Each such id has one space, and no two ids share one.
// Stores hold these names, so the mapping must never change.

/** Where the users of a token that covers all spaces are. */
const DEFAULT_PREFIX = "user";

/** The prefix that a token's users are under: its one prefix, or the parent of the single spaces that it covers. */
export function userPrefixOf({ prefixes, spaces = [] }: Grant): string {
  if (prefixes === "all") return DEFAULT_PREFIX;
  const [prefix, ...others] = new Set(prefixes.length > 0 ? prefixes : spaces.map(parentOf));
  if (prefix && others.length === 0) return prefix;
  throw new AnnalistError("forbidden", "users are spaces under one prefix, so this needs a token with exactly one");
}

/** @example spaceOfUser("acme", "auth0:ana") // "acme:auth0%3Aana" */
export function spaceOfUser(prefix: string, user: string): string {
  const space = user.length > limits.nameLength ? undefined : `${prefix}:${segmentOfUser(user)}`;
  if (space !== undefined && space.length <= limits.nameLength) return parse(spaceName, space, "space");
  const limit = `the limit of ${limits.nameLength} characters`;
  throw new AnnalistError("too_large", `the name of the space of the user ${quote(user)} would exceed ${limit}`);
}

/** The id, with percent escapes for what a segment of a space's name cannot hold. */
export function segmentOfUser(user: string): string {
  const segment = user.replace(/[:%\p{Cc}\p{Cs}]|^\s|\s$/gu, escaped);
  return normalized(segment, "NFC") === segment ? segment : segment.replace(/\P{ASCII}/gu, escaped);
}

/** Mem0's names for whom a memory belongs to, besides its user, from the narrowest. */
export const MEM0_SCOPES = ["run_id", "agent_id", "app_id"] as const;

/** Without a user, each run, agent or app has a space, so that one's facts never supersede another's. */
export function segmentOfScope(scopes: Partial<Record<(typeof MEM0_SCOPES)[number], string>>): string | undefined {
  const scope = MEM0_SCOPES.find((it) => scopes[it] !== undefined);
  return scope && `%${scope}=${segmentOfUser(scopes[scope] as string)}`;
}

/** The id for which `spaceOfUser` gives this space, if there is one. */
export function userOfSpace(prefix: string, space: string): string | undefined {
  if (parentOf(space) !== prefix) return undefined;
  const segment = space.slice(prefix.length + 1);
  try {
    const user = segment.replace(/%u\w{4}|(%[\dA-F]{2})+/g, unescaped);
    return segmentOfUser(user) === segment ? user : undefined;
  } catch {
    return undefined;
  }
}

/** Half of a surrogate pair has no form in UTF-8. */
function escaped(character: string): string {
  return character.isWellFormed() ? encodeURIComponent(character) : `%u${character.charCodeAt(0).toString(16)}`;
}

function unescaped(escapes: string): string {
  return escapes.startsWith("%u") ? String.fromCharCode(Number(`0x${escapes.slice(2)}`)) : decodeURIComponent(escapes);
}
