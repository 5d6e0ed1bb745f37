import { AnnalistError, authorize, parse, storeOperations, TOOL_INSTRUCTIONS } from "@annalist/core";
import type { Access } from "@annalist/library/internal";
import {
  createMcpHandler,
  isLegacyRequest,
  McpServer,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { serveStdio as serveConnection } from "@modelcontextprotocol/server/stdio";
import { StdioTransport } from "./stdio.ts";
import { addTools } from "./tools.ts";

export interface McpSettings {
  access: Access;
  /** The only spaces that the tools reach, though not those under them. Writes go to the first unless told otherwise. */
  spaces: unknown;
  version: string;
}

/** The server sends nothing unasked, so a client's subscription ends at once and holds no stream open. */
const capabilities = { tools: { listChanged: false }, resources: { listChanged: false } };

/** Refuses bad settings now, since the SDK makes a server only for a message and hides why that failed. */
function serverFactory({ access, spaces: given, version }: McpSettings): () => McpServer {
  const spaces = [...new Set(parse(storeOperations.recall.input.shape.spaces, given, "space"))];
  authorize(access.grant, "read", spaces);
  return () => createServer(access, spaces, version);
}

function createServer(access: Access, spaces: string[], version: string): McpServer {
  const server = new McpServer({ name: "annalist", version }, { instructions: TOOL_INSTRUCTIONS, capabilities });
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
export async function serveStdio(settings: McpSettings, warn: (message: string) => void): Promise<void> {
  const transport = new StdioTransport(warn);
  serveConnection(serverFactory(settings), { transport });
  await transport.read();
  // The last requests may have come with the end. They reach the store, which finishes them before it closes.
  await new Promise(setImmediate);
}

/** Answers one request. No session is kept, so each is checked against its own token and any process can take it. */
export async function answerMcp(settings: McpSettings, request: Request, parsedBody: unknown): Promise<Response> {
  // The protocol has dropped batches, and one would count as a single request against every limit.
  if (Array.isArray(parsedBody))
    throw new AnnalistError("invalid", "send one JSON-RPC message per request, not a batch");
  const factory = serverFactory(settings);
  if (!(await isLegacyRequest(request, parsedBody))) return createMcpHandler(factory).fetch(request, { parsedBody });

  // The handler would answer the protocols before 2026-07-28 with an event stream, and the Python client reads JSON.
  const server = factory();
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request, { parsedBody });
  } finally {
    await server.close();
  }
}
