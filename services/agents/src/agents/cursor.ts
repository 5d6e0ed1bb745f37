import { z } from "zod";
import { type Agent, filled, hook, stamp } from "./agent.ts";

export const cursor: Agent = {
  name: "cursor",
  origin: z
    .object({ conversation_id: filled, generation_id: stamp, workspace_roots: z.tuple([filled], z.string()) })
    // On Windows a root is given as "/c:/code/shop".
    .transform(({ conversation_id, generation_id, workspace_roots: [root] }) => ({
      sessionId: conversation_id,
      eventId: generation_id === conversation_id ? undefined : generation_id,
      cwd: root.replace(/^\/(?=[a-z]:)/i, ""),
    })),
  output: (event, additional_context) => ({
    ...(event === "beforeSubmitPrompt" && { continue: true }),
    additional_context,
  }),
  hooks: {
    sessionStart: hook({}, () => ({ type: "start" })),
    beforeSubmitPrompt: hook({ prompt: z.string() }, ({ prompt }) => ({ type: "prompt", text: prompt })),
    afterAgentResponse: hook({ text: z.string() }, ({ text }) => ({ type: "answer", text })),
    afterFileEdit: hook({ file_path: filled }, ({ file_path }) => ({ type: "edit", paths: [file_path] })),
    preCompact: hook({}, () => ({ type: "compaction" })),
  },
};
