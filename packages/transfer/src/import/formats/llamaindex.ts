import { z } from "zod";
import { markedTurn } from "../../trust-marks.ts";
import { words } from "../field-schemas.ts";
import { format } from "../format.ts";

const message = z.object({ role: words, content: z.unknown().optional(), blocks: z.unknown().optional() });
const store = z.object({ store: z.record(z.string(), z.array(message)), class_name: z.string() });

/** A key may be a user or a session, and the file does not say which. It becomes the session. */
export const llamaindex = format("llamaindex", store, function* ({ store }, context) {
  for (const [session, messages] of Object.entries(store)) {
    for (const { role, content, blocks } of messages) {
      yield* markedTurn(context, { role, session, text: context.speech(content || blocks) });
    }
  }
});
