import { type Input, limits, type Memory, type Space } from "@annalist/core";

/** Every match, oldest first, as of one moment. Pages start small, since a caller may stop early. */
export async function* listAll(space: Space, filter: Input<"list">): AsyncGenerator<Memory> {
  let cursor: string | undefined;
  for (let limit = 50; ; limit = Math.min(4 * limit, limits.batch)) {
    const page = await space.list({ ...filter, limit, cursor });
    yield* page.memories;
    cursor = page.cursor;
    if (cursor === undefined) return;
  }
}
