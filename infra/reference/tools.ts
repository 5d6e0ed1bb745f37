import { type Space, toolsFor } from "@annalist/core";
import { TOOL_NAMES } from "../../packages/integrations/src/ai-sdk/tools.ts";
import { code, table } from "./markdown.ts";

export function toolBlocks(): Record<string, string> {
  const space = { name: "ana" } as Space;
  const rows = Object.entries(toolsFor({ spaces: [space], all: space })).map(([name, tool]) => {
    const { properties, required } = tool.inputSchema;
    const names = Object.keys(properties).map((it) => (required.includes(it) ? `**${code(it)}**` : code(it)));
    return [code(name), tool.description, names.join(", "), tool.writes ? "Yes" : "No"];
  });
  return {
    tools: table(["Tool", "What the model is told", "Arguments", "Writes"], rows),
    sdk: `The AI SDK's \`memoryTools\` has ${TOOL_NAMES.map(code).join(", ")}.`,
  };
}
