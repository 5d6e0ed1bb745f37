import type { Format } from "../format.ts";
import { chatgpt } from "./chatgpt.ts";
import { claudeConversations, claudeMemories } from "./claude.ts";
import { graphitiEdges, graphitiEpisodes } from "./graphiti.ts";
import { hindsight } from "./hindsight.ts";
import { langchain } from "./langchain.ts";
import { letta } from "./letta.ts";
import { librechat } from "./librechat.ts";
import { llamaindex } from "./llamaindex.ts";
import { mcpMemory } from "./mcp-memory.ts";
import { mem0 } from "./mem0.ts";
import { openai } from "./openai.ts";

/** The first that knows a record reads it, so those with the plainest signs come last. */
export const FORMATS: Format[] = [
  chatgpt,
  claudeConversations,
  librechat,
  letta,
  llamaindex,
  hindsight,
  mem0,
  mcpMemory,
  graphitiEdges,
  graphitiEpisodes,
  claudeMemories,
  langchain,
  openai,
];

/** Those whose exports are folders or ZIPs, in which any other file is an upload or a setting. */
export const BUNDLED_FORMATS: Format[] = [chatgpt, claudeConversations, claudeMemories, hindsight];
