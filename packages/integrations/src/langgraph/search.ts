import { limits, type Memory, type Space } from "@annalist/core";
import type { SearchItem } from "@langchain/langgraph-checkpoint";
import { listAll } from "../listing.ts";
import type { ReaderOptions } from "../options.ts";
import { queryOf } from "../speech.ts";
import { filterOf } from "./filter.ts";
import { itemOf, under } from "./items.ts";
import type { Search } from "./operations.ts";

export async function search(space: Space, operation: Search, options: ReaderOptions): Promise<SearchItem[]> {
  const { namespacePrefix, query, filter, offset = 0, limit = 10 } = operation;
  const passes = filterOf(filter ?? {});
  const found: SearchItem[] = [];
  if (limit === 0) return found;
  let skipped = 0;
  for await (const { memory, relevance } of candidates(space, namespacePrefix, query ?? "", options)) {
    const item = itemOf(memory);
    if (!item || !passes(item.value) || skipped++ < offset) continue;
    if (found.push({ ...item, score: relevance }) === limit) break;
  }
  return found;
}

/** What the query recalls, then the rest with no score: in LangGraph a query orders the items, and leaves none out. */
async function* candidates(
  space: Space,
  prefix: string[],
  question: string,
  options: ReaderOptions,
): AsyncGenerator<{ memory: Memory; relevance?: number }> {
  const metadata = under(prefix);
  const query = queryOf(question);
  const recalled = query ? await space.recall(query, { ...options, metadata, limit: limits.batch }) : undefined;
  const hits = recalled?.hits ?? [];
  yield* hits;
  const ranked = new Set(hits.map(({ memory }) => memory.id));
  for await (const memory of listAll(space, { metadata, asOf: recalled?.snapshot })) {
    if (!ranked.has(memory.id)) yield { memory };
  }
}
