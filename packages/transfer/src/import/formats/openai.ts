import { z } from "zod";
import { markedTurn } from "../../trust-marks.ts";
import { list, moment, NO_ROW, words } from "../field-schemas.ts";
import { format } from "../format.ts";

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

export const openai = format("openai-messages", message, (given, context) => {
  context.skip("a tool's call or result", given.tool_calls.length);
  const text = context.speech(given.content ?? given.refusal);
  return markedTurn(context, { role: given.role, speaker: given.name, text, at: given.created_at ?? given.timestamp });
});
