import { z } from "zod";
import { instant } from "../model/time.ts";
import { grant, role, tokenName } from "../policy/grant.ts";
import type { Declaration } from "./declaration.ts";

const EXPIRY_HELP =
  'must be a duration in s, m, h, d or w such as "30d", a date such as "2030-06-01", or a time with its zone';

/** It stays as it was given, since only the store has the clock and the zone that resolve it. */
const expiry = z.preprocess(
  (given: string | Date) => (given instanceof Date ? (given.toJSON() ?? "") : given),
  z.union([z.string().regex(/^\d{1,5}[smhdw]$/, EXPIRY_HELP), z.iso.date(), instant], EXPIRY_HELP),
) as z.ZodType<string, string | Date>;

const token = z.object({ ...grant.shape, createdAt: instant, revokedAt: instant.optional() });
/** All that is known of a token, but for its secret. */
export type Token = z.output<typeof token>;

export const storeTokens = {
  createToken: {
    role: "admin",
    summary: "Create a token, within the caller's own spaces and lifetime. Its secret cannot be read again.",
    input: z
      .strictObject({
        name: z
          .string()
          .regex(/^[\w.@-]{1,64}$/, "must be 1 to 64 letters, digits, or any of _ . @ -")
          .optional()
          .describe("The token is named `CALLER/NAME`. The default is a random name."),
        role: role.default("read").describe("What the token may do."),
        spaces: grant.shape.spaces,
        prefixes: grant.shape.prefixes.default([]),
        expires: expiry
          .optional()
          .describe("A duration such as `30d`, a time, or a date, which means the end of that day on the server."),
      })
      .refine(({ spaces = [], prefixes }) => spaces.length + prefixes.length > 0, "give spaces or prefixes")
      .refine(
        ({ spaces = [], prefixes }) => prefixes !== "all" || spaces.length === 0,
        'give either spaces, or "all" as prefixes',
      ),
    output: token.extend({ token: z.string().describe("The secret.") }),
  },
  listTokens: {
    role: "admin",
    summary: "List the tokens that reach no further than the caller's own spaces, without their secrets.",
    input: z.strictObject({}),
    output: z.object({ tokens: z.array(token) }),
  },
  revokeToken: {
    role: "admin",
    summary: "Revoke a token, and with it the tokens that it created.",
    input: z.strictObject({ name: tokenName }),
    output: token.extend({ descendants: z.array(z.string()).describe("The other tokens that end with it.") }),
  },
} satisfies Record<string, Declaration>;
