// Access tokens.

import type { StoreHandlers } from "../../kernel/index.ts";
import { Tokens } from "./tokens.ts";

export const storeHandlers = {
  createToken: (context, request) => new Tokens(context).create(request, context.caller),
  listTokens: async (context) => ({ tokens: await new Tokens(context).list(context.caller) }),
  revokeToken: (context, { name }) => new Tokens(context).revoke(name, context.caller),
} satisfies Partial<StoreHandlers>;
