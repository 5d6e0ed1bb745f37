import {
  type Backend,
  type Declaration,
  type ExportOptions,
  exportInput,
  type Grant,
  type Imported,
  type ImportOptions,
  importInput,
  isWrite,
  operations,
  parse,
  pathOf,
  SECRET_HEADERS,
  Store,
  storeOperations,
  unreadable,
} from "@annalist/core";
import type { Connection, Exchange } from "./connection.ts";
import { feedsOver, pointInQuery } from "./feed.ts";

export function overHttp(connection: Connection): Backend {
  async function call<T>(name: string, declaration: Declaration, input: unknown, space?: string): Promise<T> {
    const { input: schema, job } = declaration;
    // Checked here as well as there, since JSON would turn some bad input, such as NaN, into good.
    const request = parse(schema, input);
    if (isWrite(schema)) request.idempotencyKey ??= randomKey();
    const { timeoutMs, retries } = connection.settings;
    const slow = job || Boolean(request.extract);
    const exchange = {
      method: "POST",
      path: pathOf(name, space === undefined ? undefined : encodeURIComponent(space)),
      headers: { "content-type": "application/json" },
      body: JSON.stringify(request),
      silenceMs: slow ? Infinity : timeoutMs,
    };
    // A traced read and a new token have no idempotency key, so a retry could record them twice.
    const once = request.trace === true || name === "createToken" || job;
    for (let attempt = 0; ; attempt++) {
      try {
        return await connection.json(exchange);
      } catch (error) {
        await connection.backOff(error, attempt, once ? 0 : retries);
      }
    }
  }

  return {
    call: (name, space, input) => call(name, operations[name], input, space),
    callStore: (name, input) => call(name, storeOperations[name], input),
    ...feedsOver(connection),
  };
}

/** A store behind a server, as far as the token reaches. `connect` makes one. */
export class RemoteStore extends Store {
  readonly #connection: Connection;

  /** @internal */
  constructor(connection: Connection) {
    super(overHttp(connection));
    this.#connection = connection;
  }

  /** Streams an export of one space, or of all that the token may see. It throws if the export is cut short. */
  export(options: ExportOptions = {}): AsyncIterable<Uint8Array> {
    const { asOf, since, ...request } = parse(exportInput, options);
    const points = { asOf: pointInQuery(asOf, request.space), since: pointInQuery(since, request.space, "since") };
    return this.#connection.exchange({
      method: "GET",
      path: pathOf("export"),
      ...carrying({ ...request, ...points }),
      silenceMs: this.#connection.settings.timeoutMs,
    });
  }

  /** Uploads a file or a ZIP. A stream cannot be sent twice, so this is not retried; importing again is safe. */
  async import(
    source: Uint8Array | AsyncIterable<Uint8Array | string>,
    options: ImportOptions = {},
  ): Promise<Imported> {
    // A Node stream that fails before it is read would end the process. It keeps its error, and throws it when it is read.
    (source as { on?(event: string, listener: () => void): unknown })?.on?.("error", () => {});
    const body = source instanceof Uint8Array ? source : guarded(source);
    const upload = { body: body as BodyInit, duplex: "half" };
    return this.#connection.json({
      method: "POST",
      path: pathOf("import"),
      ...carrying(parse(importInput, options), { "content-type": "application/octet-stream" }),
      ...upload,
      silenceMs: Infinity,
    });
  }

  /** Describe this client's token. Only the client has this. */
  whoami(): Promise<Grant> {
    const silenceMs = this.#connection.settings.timeoutMs;
    return this.#connection.json({ method: "GET", path: pathOf("whoami"), silenceMs });
  }

  /** Ends this client's feeds and exports, and refuses further calls. */
  async close(): Promise<void> {
    this.#connection.close();
  }
}

/** Not `randomUUID`, which a browser withholds from a page that came over plain HTTP. */
function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
}

/** Options as a query, but for the secrets, which go in headers. */
function carrying(
  options: NonNullable<Exchange["query"]>,
  headers: Record<string, string> = {},
): Pick<Exchange, "query" | "headers"> {
  const query = { ...options };
  for (const [name, header] of Object.entries(SECRET_HEADERS)) {
    if (query[name]?.toString()) headers[header] = encodeURIComponent(String(query[name]).toWellFormed());
    delete query[name];
  }
  return { query, headers };
}

/** Keeps a fault of the source from being blamed on the server. */
async function* guarded(source: AsyncIterable<Uint8Array | string>): AsyncGenerator<Uint8Array | string> {
  try {
    if (typeof source !== "object") throw new Error("it must be bytes or a stream of bytes");
    yield* source;
  } catch (cause) {
    throw unreadable(cause);
  }
}
