import { z } from "zod";
import { list, maybe, moment, words } from "../field-schemas.ts";
import { format } from "../format.ts";
import { branchOf } from "../message-tree.ts";
import { rowItem } from "../rows.ts";

const fields = z.object({
  messageId: z.string(),
  parentMessageId: words,
  sender: words,
  isCreatedByUser: maybe(z.boolean()),
  text: words,
  content: list(z.unknown()),
  createdAt: moment,
  error: maybe(z.boolean()),
});
type Message = z.output<typeof fields> & { children: Message[] };
const message: z.ZodType<Message> = fields.extend({ children: list(z.lazy(() => message)) });

/** The messages are a list with links to their parents, or a tree. */
const conversation = z
  .object({ conversationId: z.string(), title: words, messages: list(message), messagesTree: list(message) })
  .refine((it) => it.messages.length + it.messagesTree.length > 0);
const outermost = z.object({ messages: list(z.record(z.string(), z.unknown())) });

export const librechat = format("librechat", conversation, function* (given, context, original) {
  const all: Message[] = [];
  const above = new Map<Message, Message | undefined>();
  const visit = (it: Message, parent?: Message): void => {
    all.push(it);
    above.set(it, parent);
    for (const child of it.children) visit(child, it);
  };
  // In a flat list with no links, each message follows the one before it.
  const isFlat = given.messages.every(({ children }) => children.length === 0);
  for (const it of given.messages) visit(it, isFlat ? all.at(-1) : undefined);
  for (const it of given.messagesTree) visit(it);
  const byId = new Map(all.map((it) => [it.messageId, it]));
  const parentOf = (it: Message): Message | undefined =>
    it.parentMessageId ? byId.get(it.parentMessageId) : above.get(it);
  const kept = branchOf(all, parentOf, (it) => it.createdAt);
  if (kept.length < all.length)
    context.warn("LibreChat's export does not say which branch was kept, so the newest was taken.");
  context.skip("a message on an abandoned branch", all.length - kept.length);

  // ff9c6bc read the outermost messages as plain rows.
  const rows = new Map(outermost.parse(original).messages.map((it) => [it.messageId, rowItem(it, context.options)]));
  const { conversationId: session, title } = given;
  for (const { messageId, sender = "", isCreatedByUser, text, content, createdAt: at, error } of kept) {
    if (error) {
      context.skip("an error message");
      continue;
    }
    const role = (isCreatedByUser ?? /^user$/i.test(sender.trim())) ? "user" : "assistant";
    const speech = context.speech(content.length > 0 ? content : text);
    const metadata = title ? { title } : undefined;
    const turns = context.turn({ role, text: speech, session, at, id: `${session}/${messageId}`, metadata });
    for (const turn of turns) {
      yield { ...turn, former: rows.get(messageId) };
      rows.delete(messageId);
    }
  }
  for (const row of rows.values()) if (row) yield { ...row, exclusion: "misread" };
});
