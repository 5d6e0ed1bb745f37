import { once } from "node:events";
import { AnnalistError, authorize, parse, storeOperations, TOOL_INSTRUCTIONS } from "@annalist/core";
import type { Access } from "@annalist/library/internal";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { addTools } from "./tools.ts";

export interface McpSettings {
  access: Access;
  /** The only spaces that the tools reach, though not those under them. Writes go to the first unless told otherwise. */
  spaces: unknown;
  version: string;
}

function createServer({ access, spaces: given, version }: McpSettings): McpServer {
  const spaces = [...new Set(parse(storeOperations.recall.input.shape.spaces, given, "space"))];
  authorize(access.grant, "read", spaces);
  const server = new McpServer({ name: "annalist", version }, { instructions: TOOL_INSTRUCTIONS });
  addTools(server, access, spaces);
  for (const space of spaces) {
    const about = { description: `The most important current memories of ${space}.`, mimeType: "text/plain" };
    server.registerResource(
      `profile of ${space}`,
      `annalist://profile/${encodeURIComponent(space)}`,
      about,
      async ({ href }) => ({
        contents: [{ uri: href, mimeType: about.mimeType, text: (await access.call("profile", space, {})).text }],
      }),
    );
  }
  return server;
}

/** Serves until standard input ends. */
export async function serveStdio(settings: McpSettings): Promise<void> {
  const ended = once(process.stdin, "end");
  await createServer(settings).connect(new StdioServerTransport());
  await ended;
  // The last requests may have come with the end. They reach the store, which finishes them before it closes.
  await new Promise(setImmediate);
}

/** Answers one request. No session is kept, so each is checked against its own token and any process can take it. */
export async function answerMcp(settings: McpSettings, request: Request, parsedBody: unknown): Promise<Response> {
  // The protocol has dropped batches, and one would count as a single request against every limit.
  if (Array.isArray(parsedBody))
    throw new AnnalistError("invalid", "send one JSON-RPC message per request, not a batch");
  const server = createServer(settings);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request, { parsedBody });
  } finally {
    await server.close();
  }
}
