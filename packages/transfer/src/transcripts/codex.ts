import { z } from "zod";
import { maybe, words } from "../import/field-schemas.ts";
import { type Origin, partsOf, type Step, SUB_AGENT, type TranscriptFormat, textIn, time } from "./format.ts";

const changes = maybe(z.record(z.string(), z.object({ move_path: words })));
const item = z.object({
  type: words,
  role: words,
  phase: words,
  status: words,
  success: maybe(z.boolean()),
  message: words,
  content: partsOf({}),
  changes,
});
const line = z.object({
  type: z.string(),
  timestamp: time,
  payload: item.extend({
    id: words,
    turn_id: words,
    cwd: words,
    source: maybe(z.object({ subagent: z.unknown().optional() })),
    item: maybe(item),
  }),
});
type Item = z.output<typeof item>;

/** What Codex sends the model in the user's name: the environment, AGENTS.md, a command's output and so on. */
const INJECTED = /^\s*(?:<\/?[\w-]+[ >]|# AGENTS\.md instructions)/;

const TIME_ORDERED_ID = /^[\da-f]{8}-[\da-f]{4}-7/;

export const codex: TranscriptFormat = {
  agent: "codex",
  sign: z.object({ type: z.enum(["session_meta", "response_item", "event_msg"]), timestamp: z.string() }),

  // A transcript has each message twice: as an event that was shown, and as it was sent to the model, among much that
  // nobody said. The second is read only where there are no events.
  async *steps(records, skip) {
    const [shown, sent]: [Step[], Step[]] = [[], []];
    let session: Origin | undefined;
    let isSubAgent = false;
    /** The session, and those that it was forked from, the newest first. */
    const lineage: string[] = [];
    for await (const record of records) {
      const given = line.safeParse(record).data;
      if (!given) continue;
      const { type, timestamp: at, payload } = given;
      // A forked session repeats its parent's header after its own.
      if (type === "session_meta" && !session) {
        session = { sessionId: payload.id };
        isSubAgent = payload.source?.subagent !== undefined;
      }
      if (type === "session_meta" || type === "turn_context")
        session = { ...session, cwd: payload.cwd ?? session?.cwd };
      if (type === "session_meta" && payload.id) lineage.push(payload.id);
      if (payload.turn_id)
        session = { ...session, id: payload.turn_id, sessionId: sessionOf(payload.turn_id, lineage) };

      const step = stepOf(payload.type === "item_completed" ? (payload.item ?? payload) : payload, { ...session, at });
      if (!step) continue;
      const isSpeech = step.type === "prompt" || step.type === "answer";
      if (!isSpeech || type === "event_msg") shown.push(step);
      if (!isSpeech || type === "response_item") sent.push(step);
    }
    for (const step of shown.some(({ type }) => type === "prompt") ? shown : sent) {
      if (!isSubAgent) yield step;
      else if ("text" in step) skip(SUB_AGENT);
    }
  },
};

/** A turn that is older than a fork was copied into it, and must be known by its own session if it was erased there. */
function sessionOf(turn: string, lineage: string[]): string | undefined {
  return (TIME_ORDERED_ID.test(turn) && lineage.find((id) => id < turn)) || lineage[0];
}

function stepOf(
  { type = "", role, phase, status, success, message, content, changes }: Item,
  where: Origin,
): Step | undefined {
  if (type.endsWith("_call") || type === "turn_aborted") return { type: "work" };
  if (changes && (success ?? status === "completed")) {
    const paths = Object.entries(changes).flatMap(([path, { move_path }]) => [path, move_path ?? []].flat());
    return { ...where, type: "edit", paths };
  }
  if (type === "user_message" || type === "UserMessage") {
    return { ...where, type: "prompt", text: message ?? textIn(content) };
  }
  if (type === "message" && role === "user") {
    const text = textIn(content.filter(({ text = "" }) => !INJECTED.test(text)));
    return text === "" ? undefined : { ...where, type: "prompt", text };
  }
  const isReply =
    type === "AgentMessage" || (type === "agent_message" && message !== undefined) || role === "assistant";
  return isReply && phase !== "commentary" ? { ...where, type: "answer", text: message ?? textIn(content) } : undefined;
}
