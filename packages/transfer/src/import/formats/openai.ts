import { z } from "zod";
import { format, list, moment, NO_ROW, words } from "../import-context.ts";

const message = z
  .object({
    ...NO_ROW,
    user_id: NO_ROW.user,
    session: NO_ROW.user,
    session_id: NO_ROW.user,
    role: z.string(),
    name: words,
    content: z.union([z.string(), z.array(z.unknown())]).nullish(),
    refusal: words,
    tool_calls: list(z.unknown()),
    function_call: z.unknown().optional(),
    created_at: moment,
    timestamp: moment,
  })
  .refine((it) => it.content !== undefined || it.tool_calls.length > 0 || it.function_call);

export const openai = format(
  "openai-messages",
  message,
  ({ role, name, content, refusal, tool_calls, created_at, timestamp }, context) => {
    context.skip("a tool's call or result", tool_calls.length);
    return context.turn({ role, speaker: name, text: context.speech(content ?? refusal), at: created_at ?? timestamp });
  },
);
