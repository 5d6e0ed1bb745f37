import { label, limits, quoting, withoutMiddle } from "@annalist/core";
import { type Context, read } from "../../kernel/index.ts";
import type { Recalled } from "./find-traces.ts";

/** How many of the session's memories are looked at, after the trace and before it. */
const NEARBY = 100;

/** The query of a trace that names only the turns that it quotes. It is their text now, so it has nothing that was erased. */
export async function quotedQuery(
  context: Context,
  { space, revision, payload }: Recalled,
): Promise<string | undefined> {
  const { session, references } = quoting.safeParse(payload?.trace?.options.quoting).data ?? {};
  if (!session || !references) return undefined;
  const reader = await read(context, await context.streams.named(space));
  const nearby = (order: "oldest" | "newest") =>
    reader.rows({ labels: [label.session(session)], order, after: revision, limit: NEARBY });

  const texts = new Map<string, string>();
  for await (const { content } of reader.each([...(await nearby("oldest")), ...(await nearby("newest"))])) {
    const reference = references.find((start) => content.source?.reference?.startsWith(start));
    if (reference && content.kind === "episodic" && !texts.has(reference)) texts.set(reference, content.text);
    if (texts.size === references.length) break;
  }
  const words = references.flatMap((reference) => texts.get(reference) ?? []).join("\n");
  return withoutMiddle(words.trim(), limits.queryLength) || undefined;
}
