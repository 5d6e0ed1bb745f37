import { AnnalistError, isPlainObject, messageOf, SECRET_HEADERS } from "@annalist/core";
import type { Context } from "hono";
import type { Env } from "./env.ts";

/** Room for the largest command, even with every character that is not ASCII sent as an escape. */
export const MAX_JSON_BYTES = 2 * 1024 * 1024;
const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A request's body. One that says it is too long is refused unread, and any other as soon as it passes the limit. */
export async function* bodyOf(c: Context<Env>, maxBytes: number): AsyncGenerator<Uint8Array> {
  const check = (bytes: number): void => {
    if (bytes > maxBytes) {
      throw new AnnalistError("too_large", `the request body exceeds the limit of ${maxBytes} bytes`);
    }
  };
  check(Number(c.req.header("content-length")));
  let bytes = 0;
  // Left open on a refusal, which still has to be answered on this connection.
  for await (const chunk of c.env.incoming.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    check(bytes);
    yield chunk;
  }
  // An upload can take long, and nothing has been done with it yet.
  await c.var.recheck();
}

/** No body at all means no options. */
export async function jsonOf(c: Context<Env>): Promise<unknown> {
  try {
    // Node's own `buffer` goes by way of a Blob, which costs several times as much.
    const chunks: Uint8Array[] = [];
    for await (const chunk of bodyOf(c, MAX_JSON_BYTES)) chunks.push(chunk);
    return JSON.parse(UTF8.decode(Buffer.concat(chunks)) || "{}");
  } catch (cause) {
    if (cause instanceof AnnalistError) throw cause;
    throw new AnnalistError("invalid", `the body must be JSON in UTF-8: ${messageOf(cause)}`, { cause });
  }
}

/** An operation's input: its body, and for a write its Idempotency-Key. */
export async function inputOf(c: Context<Env>, isWrite: boolean): Promise<unknown> {
  if (Object.keys(queryOf(c)).length > 0) {
    throw new AnnalistError("invalid", "options go in the JSON body, not in the URL");
  }
  const input = await jsonOf(c);
  // The standard has the key in quotes, and most clients send it bare.
  const idempotencyKey = c.req.header("idempotency-key")?.replace(/^"(.*)"$/, "$1");
  if (!isWrite || idempotencyKey === undefined || !isPlainObject(input)) return input;
  if ((input.idempotencyKey ?? idempotencyKey) !== idempotencyKey) {
    throw new AnnalistError("invalid", "idempotencyKey: differs from the Idempotency-Key header; send only one");
  }
  return { ...input, idempotencyKey };
}

/** A parameter that is given twice stays a list, which no schema here takes. */
export function queryOf(c: Context<Env>): Record<string, unknown> {
  decode(new URL(c.req.url).search, "the query");
  return Object.fromEntries(
    Object.entries(c.req.queries()).map(([name, values]) => [name, values.length === 1 ? values[0] : values]),
  );
}

export function spaceOf(c: Context<Env>): string {
  return segmentOf(c, 3, "space");
}

/** A segment of the path, counting from 1. */
export function segmentOf(c: Context<Env>, place: number, what: string): string {
  return decode(new URL(c.req.url).pathname.split("/")[place] ?? "", what);
}

/** The router would pass a broken escape through as text, and so name another space. */
export function decode(text: string, what: string): string {
  try {
    return decodeURIComponent(text);
  } catch (cause) {
    throw new AnnalistError("invalid", `${what}: must be percent-encoded UTF-8`, { cause });
  }
}

/** The options of an export or an import: the query with its types, and the secrets from their headers. */
export function transferOptionsOf(c: Context<Env>): Record<string, unknown> {
  const options = queryOf(c);
  for (const name of ["gzip", "encrypt", "vectors", "dryRun", "includeWithheld"]) {
    if (options[name] === "true" || options[name] === "false") options[name] = options[name] === "true";
  }
  if (options.maxExpandedMb !== undefined) options.maxExpandedMb = Number(options.maxExpandedMb);
  if (options.recipients !== undefined) options.recipients = [options.recipients].flat();
  for (const [name, header] of Object.entries(SECRET_HEADERS)) {
    if (name in options) throw new AnnalistError("invalid", `${name}: goes in the header ${header}, not in the URL`);
    const given = c.req.header(header);
    if (given !== undefined) {
      options[name] = name === "identities" ? decode(given, header).split(",") : decode(given, header);
    }
  }
  return options;
}
