import { z } from "zod";
import { list, maybe, moment, words } from "../field-schemas.ts";
import { format } from "../format.ts";
import { markdownItems } from "../markdown/items.ts";
import { branchOf } from "../message-tree.ts";

const message = z.object({
  uuid: words,
  sender: words,
  text: words,
  content: list(z.unknown()),
  created_at: moment,
  attachments: list(z.unknown()),
  files: list(z.unknown()),
  parent_message_uuid: words,
});
type Message = z.output<typeof message>;

const conversation = z.object({
  chat_messages: z.array(message),
  uuid: words,
  name: words,
  created_at: moment,
  account: maybe(z.object({ uuid: words })),
  current_leaf_message_uuid: words,
});

export const claudeConversations = format("claude-conversations", conversation, function* (given, context) {
  const all = given.chat_messages;
  if (all.length === 0) context.skip("an empty conversation");
  const byId = new Map(all.map((it) => [it.uuid, it]));
  // Older exports have no links, and each message follows the one before it.
  const before = new Map(all.map((it, index) => [it, all[index - 1]]));
  const parentOf = (it: Message): Message | undefined =>
    it.parent_message_uuid ? byId.get(it.parent_message_uuid) : before.get(it);
  const marked = given.current_leaf_message_uuid ? byId.get(given.current_leaf_message_uuid) : undefined;
  const kept = branchOf(all, parentOf, (it) => it.created_at, marked);
  if (!marked && kept.length < all.length) {
    context.warn("Claude's export does not say which branch was kept, so the newest was taken.");
  }
  context.skip("a message on an abandoned branch", all.length - kept.length);

  const metadata = given.name ? { title: given.name } : undefined;
  let at = given.created_at;
  for (const { uuid: id, sender: role, content, text, created_at, attachments, files } of kept) {
    at = created_at ?? at;
    context.skip("an attachment", attachments.length + files.length);
    // The flat text has placeholders and tool output in it.
    const speech = context.speech(content.length > 0 ? content : text);
    yield* context.turn({ role, text: speech, session: given.uuid, at, id, user: given.account?.uuid, metadata });
  }
});

const memories = z
  .object({
    account_uuid: words,
    conversations_memory: words,
    project_memories: maybe(z.record(z.string(), words)),
    memory_files: maybe(z.array(z.object({ path: words, content: words, updated_at: moment }))),
  })
  .refine((it) => (it.conversations_memory ?? it.memory_files ?? it.project_memories) !== undefined);

export const claudeMemories = format("claude-memories", memories, function* (given, context) {
  const documents = [
    { text: given.conversations_memory },
    ...Object.entries(given.project_memories ?? {}).map(([project, text]) => ({ text, about: { project } })),
    ...(given.memory_files ?? []).map(({ path = "", content, updated_at }) => ({
      text: content,
      about: { path },
      at: updated_at,
    })),
  ] as { text?: string; about?: Record<string, string>; at?: string }[];
  for (const { text = "", about, at } of documents) {
    for (const { memory, ...item } of markdownItems(text, context, about?.path?.split("/").slice(-1), about)) {
      yield { ...item, memory: { ...memory, validFrom: memory.validFrom ?? at }, user: given.account_uuid };
    }
  }
});
