import { z } from "zod";
import { maybe, moment, term, words } from "../field-schemas.ts";
import { orderIn } from "../forget-orders.ts";
import { format } from "../format.ts";
import { branchOf } from "../message-tree.ts";
import { digest, type SourceItem } from "../source-item.ts";

const UNMARKED =
  "ChatGPT's export does not mark the saved memories that were deleted later, so they were imported too.";

const message = z.object({
  id: words,
  author: maybe(z.object({ role: words })),
  create_time: moment,
  recipient: term,
  content: maybe(
    z.object({
      content_type: term,
      parts: z.unknown().optional(),
      text: words,
      model_set_context: words,
      user_profile: words,
      user_instructions: words,
    }),
  ),
  metadata: maybe(
    z.object({
      is_visually_hidden_from_conversation: maybe(z.boolean()),
      user_context_message_data: maybe(z.object({ about_user_message: words, about_model_message: words })),
    }),
  ),
});

const conversation = z.object({
  mapping: z.record(
    z.string(),
    z.object({ message: maybe(message), parent: words }).catch({ message: undefined, parent: undefined }),
  ),
  id: words,
  conversation_id: words,
  title: words,
  create_time: moment,
  current_node: words,
});

export const chatgpt = format("chatgpt", conversation, function* (given, context) {
  const nodes = new Map(Object.entries(given.mapping));
  const parentOf = (node: { parent?: string }): (typeof given.mapping)[string] | undefined =>
    nodes.get(node.parent ?? "");
  const leaf = nodes.get(given.current_node ?? "");
  if (!leaf && nodes.size > 0) {
    context.warn("A ChatGPT conversation does not say which branch was kept, so the newest was taken.");
  }
  const branch = branchOf([...nodes.values()], parentOf, (node) => node.message?.create_time, leaf);
  const messages = branch.flatMap((node) => node.message ?? []);
  const written = [...nodes.values()].filter((node) => node.message);
  context.skip("a message on an abandoned branch", written.length - messages.length);

  const session = given.conversation_id ?? given.id ?? digest(given.title, given.create_time);
  const about = given.title ? { title: given.title } : undefined;
  let at = given.create_time;
  for (const found of messages) {
    const { author, recipient = "all", content, metadata } = found;
    const id = found.id && `${session}/${found.id}`;
    at = found.create_time ?? at;
    const saved = [...standing(found)];
    if (saved.length > 0) yield* saved.map((it): SourceItem => ({ ...it, recurs: true }));
    else if (recipient === "bio") {
      const item = { memory: { text: context.speech(content?.parts ?? content?.text), validFrom: at }, id };
      const order = orderIn(item.memory.text, session, at);
      if (order) {
        context.report.orders.push(order);
        context.skip("a request to forget a saved memory");
      } else context.warn(UNMARKED);
      yield order ? { ...item, exclusion: "misread" } : { ...item, isSaved: true };
    } else if (recipient !== "all") context.skip("a tool's call or result");
    else if (metadata?.is_visually_hidden_from_conversation) context.skip("a hidden message");
    else if (!/^(multimodal_)?text$/.test(content?.content_type ?? "")) {
      context.skip("a message that is not speech, such as code or reasoning");
    } else {
      const text = context.speech(content?.parts);
      yield* context.turn({ role: author?.role, text, session, at, id, metadata: about });
    }
  }
});

/** Custom instructions and saved memories. They recur in each conversation, so their words are their id. */
function* standing({ content, metadata }: z.output<typeof message>): Generator<SourceItem> {
  const quoted = (text?: string): string | undefined => text?.match(/```(.*)```/s)?.[1] ?? text;
  const about = metadata?.user_context_message_data;
  const texts = {
    semantic: about?.about_user_message ?? quoted(content?.user_profile),
    procedural: about?.about_model_message ?? quoted(content?.user_instructions),
  };
  for (const kind of ["semantic", "procedural"] as const) {
    const text = texts[kind]?.trim();
    if (text) yield { memory: { kind, text }, id: digest(text) };
  }
  for (const entry of content?.model_set_context?.split(/^\d+\. (?=\[\d)/m) ?? []) {
    const [, validFrom, text] = entry.trim().match(/^(?:\[(\d{4}-\d\d-\d\d)\]\.? *)?(.*)/s) ?? [];
    if (text) yield { memory: { text, validFrom }, id: digest(text), isSaved: true };
  }
}
