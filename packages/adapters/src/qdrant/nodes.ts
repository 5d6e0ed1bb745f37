import { messageOf } from "@annalist/core";
import { QdrantClient } from "@qdrant/js-client-rest";
import { type Refusal, retrying, serverError, TIMEOUT_MS } from "../remote/server.ts";

type Api = ReturnType<QdrantClient["api"]>;

/** By the HTTP status. */
const REFUSALS: Record<number, Refusal> = { 401: "unauthorized", 403: "forbidden" };
/** The client would give Node's `fetch` an agent from its own undici, which Node 26 cannot use. */
const NODES_OWN_AGENT = { dispatcher: undefined } as RequestInit;

/** The nodes of a Qdrant cluster. Any of them can take any request, so one is used until it fails, and then the next. */
export class Nodes {
  readonly #apis: Api[];
  readonly #toError: (cause: unknown) => Error;
  #current = 0;

  constructor(urls: string, apiKey?: string) {
    this.#apis = urls.split(",").map((url) => {
      const { origin, pathname, port, protocol } = new URL(url);
      const address = { url: origin, port: Number(port) || (protocol === "https:" ? 443 : 80) };
      const prefix = pathname.replace(/\/$/, "");
      return new QdrantClient({ ...address, prefix, apiKey, timeout: TIMEOUT_MS, checkCompatibility: false }).api();
    });
    this.#toError = serverError("Qdrant", urls, (cause) => REFUSALS[Number((cause as Response).status)], describe);
  }

  /** The request may be sent more than once. */
  send<T>(request: (api: Api, init: RequestInit) => Promise<T>): Promise<T> {
    return retrying(() => {
      const node = this.#current;
      return request(this.#apis[node] as Api, NODES_OWN_AGENT).catch((cause) => {
        this.#current = (node + 1) % this.#apis.length;
        throw this.#toError(cause);
      });
    });
  }
}

function describe(error: unknown): string {
  const { data, cause } = error as { data?: { status?: { error?: string } }; cause?: unknown };
  return data?.status?.error ?? messageOf(cause ?? error);
}
