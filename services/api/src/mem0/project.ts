import {
  AnnalistError,
  covers,
  type Input,
  limits,
  MEM0_SCOPES,
  type Memory,
  parentOf,
  segmentOfScope,
  spaceName,
  spaceOfUser,
  userOfSpace,
  userPrefixOf,
} from "@annalist/core";
import type { Access } from "@annalist/library/internal";

export const SCOPES = MEM0_SCOPES;
export const ENTITIES = ["user_id", ...SCOPES] as const;
export type Scope = (typeof SCOPES)[number];
export type Entities = Partial<Record<(typeof ENTITIES)[number], string>>;

/** No user's segment starts like this, since an escape has two digits. */
const NO_USER = /^%(run|agent|app)_id=/;

/** What a key of Mem0's reaches: here the spaces under a token's prefix. */
export class Project {
  readonly access: Access;
  readonly prefix: string;

  constructor(access: Access) {
    this.access = access;
    this.prefix = userPrefixOf(access.grant);
  }

  spaceFor(entities: Entities): string {
    if (entities.user_id !== undefined) return spaceOfUser(this.prefix, entities.user_id);
    const segment = segmentOfScope(entities);
    if (segment !== undefined) return `${this.prefix}:${segment}`;
    throw new AnnalistError("invalid", `give at least one of ${ENTITIES.join(", ")}`);
  }

  userOf(space: string): string | undefined {
    return userOfSpace(this.prefix, space);
  }

  /** An import puts the memories that have no user, run, agent or app in the prefix itself. */
  has(space: string): boolean {
    const isScope = parentOf(space) === this.prefix && NO_USER.test(space.slice(this.prefix.length + 1));
    return (space === this.prefix || isScope || this.userOf(space) !== undefined) && covers(this.access.grant, space);
  }

  /** The spaces of some users, or else all. A damaged one is among them, so that no answer silently lacks it. */
  async spaces(users?: string[]): Promise<string[]> {
    if (users) return [...new Set(users)].map((user) => spaceOfUser(this.prefix, user));
    const names: string[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.access.callStore("spaces", { prefix: this.prefix, limit: limits.batch, cursor });
      for (const { space } of [...page.spaces, ...(page.damaged ?? [])]) if (this.has(space)) names.push(space);
      cursor = page.cursor;
    } while (cursor);
    return names;
  }

  async *memories(space: string, options: Input<"list">): AsyncGenerator<Memory> {
    let cursor: string | undefined;
    do {
      const page = await this.access.call("list", space, { limit: limits.batch, ...options, cursor });
      yield* page.memories;
      cursor = page.cursor;
    } while (cursor);
  }

  /** Reads what `publicId` wrote. An id from outside the project is answered as one that does not exist. */
  locate(given: string): { space: string; id: string } {
    const [, id, encoded = ""] = /^([a-z\d-]*)\.([\w-]+)$/.exec(given) ?? [];
    const space = Buffer.from(encoded, "base64url").toString();
    if (id === undefined || !spaceName.safeParse(space).success || !this.has(space)) throw notFound();
    return { space, id };
  }
}

/** Mem0's callers give an id with no user, so the id says which space to look in. */
export function publicId(space: string, id: string): string {
  return `${id}.${Buffer.from(space).toString("base64url")}`;
}

export function notFound(): AnnalistError {
  return new AnnalistError("not_found", "no memory has this id; use an id that add, search or get_all gave here");
}
