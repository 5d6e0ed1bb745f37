import { z } from "zod";
import { AnnalistError } from "../model/errors.ts";
import { isWithin, listOf, spaceName } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { instant } from "../model/time.ts";

/** Each role may do all that those before it may. */
export const role = z.enum(["read", "write", "admin"]);
export type Role = z.output<typeof role>;

/** As in an actor, each slash is followed by someone who acts for the token before it. */
export const tokenName = z
  .string()
  .max(128, "is longer than 128 characters, counting the names of the token's creators")
  .regex(/^[\w.@/-]+$/, "must be letters, digits, or any of _ . @ - /");

const spaceNames = listOf(spaceName, limits.spacesPerRecall);

/** What the holder of a token may do, and under what name. */
export const grant = z.strictObject({
  name: tokenName,
  role,
  prefixes: z
    .union([z.literal("all"), spaceNames], 'must be "all", or a list of spaces such as ["acme:user"]')
    .nonoptional()
    .describe("The token covers these spaces and those under them, or `all`."),
  spaces: spaceNames.optional().describe("The token covers these spaces, and not those under them."),
  expiresAt: instant.optional(),
});
export type Grant = z.output<typeof grant>;

type Scope = Pick<Grant, "prefixes" | "spaces">;

/** Every space and prefix that a scope names. */
export function scopeOf({ prefixes, spaces = [] }: Scope): string[] {
  return [...(prefixes === "all" ? [] : prefixes), ...spaces];
}

export function covers(scope: Scope, space: string): boolean {
  return scope.spaces?.includes(space) || coversPrefix(scope, space);
}

/** Whether it covers a space and all that may ever be under it. */
export function coversPrefix({ prefixes }: Scope, prefix: string): boolean {
  return prefixes === "all" || prefixes.some((own) => isWithin(prefix, own));
}

export function coversScope(own: Scope, other: Scope): boolean {
  return excessOf(other, own) === undefined;
}

export function hasRole(grant: Grant, needed: Role): boolean {
  return role.options.indexOf(grant.role) >= role.options.indexOf(needed);
}

/** It looks at names alone, so a refusal tells nothing of what a space holds, or whether it exists. */
export function authorize(grant: Grant, needed: Role, spaces: string[] = []): void {
  if (!hasRole(grant, needed)) {
    throw new AnnalistError("forbidden", `this needs the ${needed} role, and the token has ${grant.role}`);
  }
  authorizeScope(grant, { spaces, prefixes: [] });
}

export function authorizeScope(grant: Grant, wanted: Scope): void {
  const excess = excessOf(wanted, grant);
  if (excess !== undefined) throw new AnnalistError("forbidden", `the token does not cover ${excess}`);
}

/** The first part of one scope that lies outside another, in words. */
function excessOf({ prefixes, spaces }: Scope, own: Scope): string | undefined {
  if (prefixes === "all") return own.prefixes === "all" ? undefined : "all spaces";
  const prefix = prefixes.find((it) => !coversPrefix(own, it));
  return prefix === undefined ? spaces?.find((it) => !covers(own, it)) : `${prefix} and the spaces under it`;
}
