// Destroying content for good, and mending a space whose keys were lost.

import type { Handlers, StoreHandlers } from "../../kernel/index.ts";
import { erase, eraseAll, eraseByPrefix } from "./erase.ts";
import { repair } from "./repair.ts";

export const handlers = { erase, eraseAll, repair } satisfies Partial<Handlers>;
export const storeHandlers = { eraseAll: eraseByPrefix } satisfies Partial<StoreHandlers>;
