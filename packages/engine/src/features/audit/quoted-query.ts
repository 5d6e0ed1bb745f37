import { asQuery, type Content, label, quoting, speechIn } from "@annalist/core";
import { z } from "zod";
import { type Context, read, type Stream } from "../../kernel/index.ts";
import type { Recalled } from "./find-traces.ts";

/** How many of the session's memories are looked at, after the trace and before it. */
const NEARBY = 100;

const recorded = quoting.extend({ digest: z.string().optional() });
export type Quoting = z.output<typeof recorded>;

/** What a trace keeps in place of its query. A turn that has no reference is known by a keyed digest of its words. */
export function quotationOf(space: Stream, given: Quoting, query: string): Quoting {
  return given.references ? given : { ...given, digest: digestOf(space, speechIn(query, "user")) };
}

/** The query of a trace that names only the turns that it quotes. It is their text now, so it has nothing that was erased. */
export async function quotedQuery(context: Context, event: Recalled): Promise<string | undefined> {
  const { session, digest = "", references } = recorded.safeParse(event.payload?.trace?.options.quoting).data ?? {};
  if (!session) return undefined;
  const space = await context.streams.named(event.space);
  const reader = await read(context, space);
  const nearby = (order: "oldest" | "newest") =>
    reader.rows({ labels: [label.session(session)], order, after: event.revision, limit: NEARBY });
  const wanted = references ?? [digest];
  const nameOf = ({ source, text }: Content) => (references ? source?.reference : digestOf(space, text));

  const texts = new Map<string, string>();
  for await (const { content } of reader.each([...(await nearby("oldest")), ...(await nearby("newest"))])) {
    const name = wanted.find((start) => nameOf(content)?.startsWith(start));
    if (name && content.kind === "episodic" && !texts.has(name)) texts.set(name, content.text);
    if (texts.size === wanted.length) break;
  }
  return asQuery(wanted.flatMap((name) => texts.get(name) ?? []).join("\n")) || undefined;
}

function digestOf(space: Stream, words: string): string {
  return space.keyedHash(`quoted:${asQuery(words)}`);
}
