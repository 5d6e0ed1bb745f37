import type { Space } from "annalist";
import { storeOn, ways } from "../support/stores.ts";

/** An embedded space and a remote one. What lies behind a server makes no difference to an integration. */
export const places = ways
  .filter(({ name }) => name !== "cluster")
  .map(({ name, create }) => ({ name, open: () => storeOn(create()) }));

export const said = async (space: Space, session = "s1") =>
  (await space.list({ session })).memories.map(({ role, text }) => `${role}: ${text}`);
