import {
  type Declaration,
  event,
  exportInput,
  grant,
  importInput,
  isWrite,
  memory,
  operations,
  pathOf,
  problem,
  results,
  SECRET_HEADERS,
  snapshot,
  spaceName,
  storeOperations,
} from "@annalist/core";
import { z } from "zod";
import { feedQuery, storeFeedQuery } from "./feeds.ts";

interface Route extends Pick<Declaration, "summary"> {
  id: string;
  /** With none, it needs no token. */
  role?: Declaration["role"];
  returns: object;
  parameters?: object[];
  requestBody?: object;
}

const capital = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);
const text = { schema: { type: "string" } };
const json = { "application/json": {} };
const file = { "*/*": {} };

/** The API's description in OpenAPI 3.1, made from the schemas that validate its requests. */
export function openApi(version: string): object {
  const registry = z.registry<{ id: string }>();
  const ref = (schema: z.ZodType, name: string): { schema: object } => {
    if (!registry.has(schema)) registry.add(schema, { id: capital(name) });
    return { schema: { $ref: `#/components/schemas/${registry.get(schema)?.id}` } };
  };
  for (const [name, schema] of Object.entries({ memory, snapshot, event, ...results })) ref(schema, name);

  const inline = (schema: z.ZodType): object => ({ ...z.toJSONSchema(schema, { io: "input" }), $schema: undefined });
  // A point in time is a union that includes an object, of which a URL carries only the forms that are text.
  const inQuery = ({ shape }: z.ZodObject): object[] =>
    Object.entries(shape).map(([name, field]) => ({
      ...(name in SECRET_HEADERS
        ? { name: SECRET_HEADERS[name as "passphrase"], in: "header" }
        : { name, in: "query" }),
      description: field.description,
      schema: "anyOf" in inline(field) ? text.schema : inline(field),
    }));
  const space = { name: "space", in: "path", required: true, schema: inline(spaceName) };
  const header = (name: string): object => ({ name, in: "header", ...text });
  const jsonOf = (schema: z.ZodType, name: string): object => ({ "application/json": ref(schema, name) });
  const route = (method: string, { id, role, returns, ...rest }: Route): object => ({
    [method]: {
      operationId: id,
      ...(role ? { "x-role": role } : { security: [] }),
      ...rest,
      responses: {
        200: { description: "Success", content: returns },
        default: { description: "An error", content: { "application/problem+json": ref(problem, "problem") } },
      },
    },
  });
  const open = (id: string, summary: string): object => route("get", { id, summary, returns: json });
  const read = (id: string, summary: string, returns: object, parameters?: object[]): object =>
    route("get", { id, role: "read", summary, returns, parameters });
  const feed = (id: string, summary: string, parameters: object[]): object =>
    read(id, summary, { "text/event-stream": text }, [...parameters, header("Last-Event-ID")]);
  const operation = (id: string, { summary, role, input, output }: Declaration, parameters: object[]): object =>
    route("post", {
      id,
      role,
      summary,
      returns: jsonOf(output, `${id}Result`),
      parameters: isWrite(input) ? [...parameters, header("Idempotency-Key")] : parameters,
      requestBody: { content: jsonOf(input, `${id}Request`) },
    });

  const paths = {
    ...Object.fromEntries([
      ...Object.entries(operations).map(([name, it]) => [pathOf(name, "{space}"), operation(name, it, [space])]),
      ...Object.entries(storeOperations).map(([name, it]) => [pathOf(name), operation(`${name}Store`, it, [])]),
    ]),
    [pathOf("events", "{space}")]: feed(
      "events",
      "Stream a space's events as server-sent events. Each message's data is an Event, and its id is the revision.",
      [space, ...inQuery(feedQuery)],
    ),
    [pathOf("events")]: feed(
      "eventsStore",
      "Stream the events of every space that the token covers. Each message's data is an Event, and its id is the event's `position`.",
      inQuery(storeFeedQuery),
    ),
    [pathOf("export")]: read(
      "export",
      "Export spaces that the token covers: the full log (an archive), the memories alone, or a chat history.",
      file,
      inQuery(exportInput),
    ),
    [pathOf("import")]: route("post", {
      id: "import",
      role: "admin",
      summary: "Import a file or a ZIP, detecting its format. What the store already has is skipped.",
      returns: jsonOf(results.imported, "imported"),
      parameters: inQuery(importInput),
      requestBody: { required: true, content: file },
    }),
    [pathOf("mcp")]: route("post", {
      id: "mcp",
      role: "read",
      summary:
        "The Model Context Protocol over streamable HTTP, limited to the given spaces. As the protocol requires, it may also answer with 202 or a JSON-RPC error.",
      returns: json,
      parameters: [{ name: "space", in: "query", required: true, schema: { type: "array", items: space.schema } }],
      requestBody: { required: true, content: json },
    }),
    [pathOf("whoami")]: read("whoami", "The token's name, role, spaces and expiry.", jsonOf(grant, "grant")),
    "/metrics": read("metrics", "Prometheus metrics. The token must cover all spaces.", { "text/plain": text }),
    "/healthz": open("healthz", "Liveness check: succeeds while the process is running."),
    "/readyz": open("readyz", "Readiness check: succeeds if the store responds and the server is not stopping."),
    "/openapi.json": open("openapi", "This description."),
  };

  const { schemas } = z.toJSONSchema(registry, {
    io: "input",
    uri: (id) => `#/components/schemas/${id}`,
    // A later release may add fields to what it returns, so a generated client must not refuse them.
    override({ zodSchema, jsonSchema }) {
      if ([memory, snapshot, grant, ...event.options].some((open) => open === zodSchema)) {
        delete jsonSchema.additionalProperties;
      }
    },
  });
  const named = Object.entries(schemas).map(([id, { $schema, $id, ...schema }]) => [id, schema]);
  return {
    openapi: "3.1.0",
    info: { title: "Annalist", version },
    security: [{ token: [] }],
    paths,
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } }, schemas: Object.fromEntries(named) },
  };
}
