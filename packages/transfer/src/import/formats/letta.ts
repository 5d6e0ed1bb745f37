import { tryJson } from "@annalist/core";
import { z } from "zod";
import { list, moment, words } from "../field-schemas.ts";
import { format, MARK_FIELDS, marked } from "../format.ts";
import type { ImportContext } from "../import-context.ts";
import { digest, type SourceItem } from "../source-item.ts";

const block = z.object({ id: words, label: z.string(), value: z.string(), updated_at: moment, created_at: moment });
const message = z.object({
  ...MARK_FIELDS,
  role: words,
  name: words,
  content: z.unknown().optional(),
  created_at: moment,
  tool_calls: list(z.object({ function: z.object({ name: words, arguments: words }) })),
});
const agent = z.object({ name: words, block_ids: list(z.string()), messages: list(message) });
const file = z.union([
  z.object({ agents: z.array(agent), blocks: z.array(block), tools: list(z.unknown()), files: list(z.unknown()) }),
  // The older form is one agent.
  agent.extend({ core_memory: z.array(block), tools: list(z.unknown()) }),
]);

export const letta = format("letta", file, function* (given, context) {
  const { agents, blocks, files } =
    "agents" in given ? given : { agents: [given], blocks: given.core_memory, files: [] };
  context.warn("A Letta agent file has no archival memory, so none was imported.");
  context.skip("a tool's source code", given.tools.length);
  context.skip("an attachment", files.length);
  for (const { id = "", label, value, updated_at, created_at } of blocks) {
    // The label says whom a block is about: `persona` is the agent, and `human` its user.
    const owner =
      agents.find(({ block_ids }) => block_ids.includes(id)) ?? (agents.length === 1 ? agents[0] : undefined);
    const namesake = agents.some((it) => it !== owner && it.name === owner?.name);
    const key = `${owner?.name ?? id}${namesake ? `/${id}` : ""}/${label}`;
    if (value.trim() === "") context.skip("an empty block");
    else yield { memory: { key, text: value, validFrom: updated_at ?? created_at }, id: digest(key, value) };
  }
  for (const { name: session, messages } of agents)
    for (const it of messages) yield* marked(turnsOf(it, session, context), it, context);
});

function turnsOf(
  { role, name, content, created_at: at, tool_calls }: z.output<typeof message>,
  session: string | undefined,
  context: ImportContext,
): SourceItem[] {
  // Ids are unique only within a file, and old messages drop out of later exports.
  const turn = (text: string): SourceItem[] =>
    context.turn({ role, speaker: name, text, session, at, id: at && digest(session, role, text, at) });
  const text = context.speech(content);
  if (role === "assistant" && tool_calls.length > 0) {
    // Beside a call the content is private thought, and a reply is a call of send_message.
    if (text) context.skip("an agent's private thought");
    return tool_calls.flatMap(({ function: call }) =>
      call.name === "send_message"
        ? turn(envelopeIn(call.arguments)?.message ?? "")
        : context.skip("a tool's call or result"),
    );
  }
  const envelope = role === "user" ? envelopeIn(text) : undefined;
  if (/^(login|heartbeat|system_alert)$/.test(envelope?.type ?? "")) return context.skip("a system event");
  return turn(envelope?.type === "user_message" ? (envelope.message ?? "") : text);
}

function envelopeIn(text = ""): { type?: string; message?: string } | undefined {
  return z.object({ type: words, message: words }).safeParse(tryJson(text)).data;
}
