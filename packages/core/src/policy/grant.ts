import { z } from "zod";
import { AnnalistError } from "../model/errors.ts";
import { isWithin, listOf, spaceName } from "../model/fields.ts";
import { limits } from "../model/limits.ts";

/** Each role may do all that those before it may. */
export const role = z.enum(["read", "write", "admin"]);
export type Role = z.output<typeof role>;

/** What the holder of a token may do, and under what name. */
export const grant = z.strictObject({
  // No slash, which in an actor parts the token's name from whoever the caller says it acts for.
  name: z.string().regex(/^[\w.@-]{1,64}$/, "must be 1 to 64 letters, digits, or any of _ . @ -"),
  role,
  prefixes: z.union([z.literal("all"), listOf(spaceName, limits.spacesPerRecall)]).nonoptional(),
});
export type Grant = z.output<typeof grant>;

export function covers({ prefixes }: Grant, space: string): boolean {
  return prefixes === "all" || prefixes.some((prefix) => isWithin(space, prefix));
}

export function hasRole(grant: Grant, needed: Role): boolean {
  return role.options.indexOf(grant.role) >= role.options.indexOf(needed);
}

/** It looks at names alone, so a refusal tells nothing of what a space holds, or whether it exists. */
export function authorize(grant: Grant, needed: Role, spaces: string[] = []): void {
  if (!hasRole(grant, needed)) {
    throw new AnnalistError("forbidden", `this needs the ${needed} role, and the token has ${grant.role}`);
  }
  const outside = spaces.find((space) => !covers(grant, space));
  if (outside !== undefined) throw new AnnalistError("forbidden", `the token does not cover ${outside}`);
}
