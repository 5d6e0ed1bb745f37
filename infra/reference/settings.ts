import { documentedIn } from "./comments.ts";
import { code } from "./markdown.ts";

const LIBRARY = "packages/annalist/src";

function list(file: string, owner: string): string {
  return documentedIn(file, owner)
    .map(({ name, comment }) => `- ${code(name)}: ${comment}`)
    .join("\n");
}

export function settingBlocks(): Record<string, string> {
  const variables = (owner: string): string => list(`${LIBRARY}/variable-names.ts`, owner);
  return {
    store: [
      list(`${LIBRARY}/options.ts`, "MemoryOptions"),
      list(`${LIBRARY}/master-keys.ts`, "MasterKeyOptions"),
      list(`${LIBRARY}/chat-options.ts`, "ChatOptions"),
    ].join("\n"),
    models: variables("ModelVariables"),
    cluster: [list(`${LIBRARY}/servers.ts`, "ServerOptions"), variables("KafkaVariables")].join("\n"),
    commands: variables("CommandVariables"),
    agents: variables("AgentVariables"),
    client: list("packages/client/src/settings.ts", "ConnectOptions"),
    integrations: ["WriterOptions", "ReaderOptions", "SessionOptions", "PromptOptions"]
      .map((owner) => list("packages/integrations/src/options.ts", owner))
      .join("\n"),
  };
}
