import * as audit from "./features/audit/index.ts";
import * as chat from "./features/chat/index.ts";
import type { Chatting } from "./features/chat/recent-chats.ts";
import * as erasure from "./features/erasure/index.ts";
import * as extraction from "./features/extraction/index.ts";
import * as memories from "./features/memories/index.ts";
import * as recall from "./features/recall/index.ts";
import * as search from "./features/search/index.ts";
import type { Indexed } from "./features/search/indexer.ts";
import * as summaries from "./features/summaries/index.ts";
import * as tokens from "./features/tokens/index.ts";
import * as upkeep from "./features/upkeep/index.ts";
import type { Watched } from "./features/upkeep/last-returned.ts";
import type { Handlers, StoreHandlers } from "./kernel/context.ts";

// What carries out each operation. The compiler names one that is declared and that no feature has.

export const handlers: Handlers<Indexed & Watched & Chatting> = {
  ...memories.handlers,
  ...chat.handlers,
  ...recall.handlers,
  ...extraction.handlers,
  ...summaries.handlers,
  ...audit.handlers,
  ...erasure.handlers,
  ...upkeep.handlers,
};

export const storeHandlers: StoreHandlers<Indexed & Watched> = {
  ...search.storeHandlers,
  ...recall.storeHandlers,
  ...extraction.storeHandlers,
  ...audit.storeHandlers,
  ...erasure.storeHandlers,
  ...upkeep.storeHandlers,
  ...tokens.storeHandlers,
};
