import { hash } from "node:crypto";
import { byteLength, inRuns, messageOf } from "@annalist/core";
import { QdrantClient, type Schemas } from "@qdrant/js-client-rest";
import { lazyInit, TIMEOUT_MS, unavailableError } from "../remote/server.ts";
import { type Model, variantOf } from "../stored.ts";
import type { Condition } from "./filters.ts";
import { INDEXES } from "./points.ts";

export interface QdrantSettings {
  url: string;
  apiKey?: string;
  namespace: string;
  model?: Model;
  /** Of the projection. */
  version: number;
}

export type Operation = Schemas["UpdateOperation"];
export type Query = Schemas["QueryRequest"];
export interface Found<Payload> {
  score: number;
  payload: Payload;
}

/** Well under the server's limit of 32 MB for a request. */
export const REQUEST_BYTES = 4 * 1024 * 1024;
/** Every replica applies updates in one order, and a read is answered by enough of them to have seen the last. */
const WRITE = { wait: true, ordering: "strong" } as const;
/** Without this, search is approximate, and each of several shards is asked for only its likely share. */
export const EXACT = { params: { exact: true } };
const READ = { consistency: "majority" } as const;

/** The collection of one embedder and one version of the projection, which is created when it is first needed. */
export class Collection {
  readonly #client: QdrantClient;
  readonly #name: string;
  readonly #family: string;
  readonly #toError: (cause: unknown) => Error;
  readonly #setUp: ReturnType<typeof lazyInit>;

  constructor({ url, apiKey, namespace, model, version }: QdrantSettings) {
    const { origin, pathname, port, protocol } = new URL(url);
    this.#client = new QdrantClient({
      url: origin,
      port: Number(port) || (protocol === "https:" ? 443 : 80),
      prefix: pathname.replace(/\/$/, ""),
      apiKey,
      timeout: 3 * TIMEOUT_MS,
      checkCompatibility: false,
    });
    this.#family = `${namespace}-search-`;
    this.#name = `${this.#family}${version}-${hash("sha256", variantOf(model)).slice(0, 12)}`;
    this.#toError = unavailableError("Qdrant", url);
    this.#setUp = lazyInit(() => this.#create(model?.dimensions ?? 1));
  }

  /** Applies operations in order, and waits until they are. */
  update(operations: Operation[], name = this.#name): Promise<void> {
    return this.#call(async (client) => {
      for (const run of inRuns(operations, REQUEST_BYTES, byteLength)) {
        for (const result of await client.batchUpdate(name, { ...WRITE, operations: run })) confirm(result);
      }
    });
  }

  /** The same, in the collection of every embedder and version that the store has had. */
  async updateAll(operations: Operation[]): Promise<void> {
    const { collections } = await this.#call((client) => client.getCollections());
    for (const { name } of collections) if (name.startsWith(this.#family)) await this.update(operations, name);
  }

  retrieve<Payload>(ids: string[], fields: string[]): Promise<Payload[]> {
    return this.#call(async (client) => {
      const records = await client.retrieve(this.#name, { ...READ, ids, with_payload: fields });
      return records.map(({ payload }) => payload as Payload);
    });
  }

  async query<Payload>(query: Query): Promise<Found<Payload>[]> {
    return (await this.queryEach<Payload>([query])).flat();
  }

  async queryEach<Payload>(searches: Query[]): Promise<Found<Payload>[][]> {
    if (searches.length === 0) return [];
    const answers = await this.#call((client) =>
      client.queryBatch(this.#name, { ...READ, searches: searches.map((search) => ({ ...search, ...EXACT })) }),
    );
    return answers.map(({ points }) => points.map(({ score, payload }) => ({ score, payload: payload as Payload })));
  }

  count(must: Condition[]): Promise<number> {
    // The client's own method drops the consistency.
    const request = { ...READ, collection_name: this.#name, filter: { must }, exact: true };
    return this.#call(
      async (client) => ((await client.api().countPoints(request)).data.result as Schemas["CountResult"]).count,
    );
  }

  /** How many of the points that match have each value of a field. */
  tally<Value>(key: string, must: Condition[]): Promise<Map<Value, number>> {
    return this.#call(async (client) => {
      const { hits } = await client.facet(this.#name, { ...READ, key, filter: { must }, exact: true, limit: 100_000 });
      return new Map(hits.filter(({ count }) => count > 0).map(({ value, count }) => [value as Value, count]));
    });
  }

  async #call<T>(work: (client: QdrantClient) => Promise<T>): Promise<T> {
    try {
      await this.#setUp.ready();
      return await work(this.#client);
    } catch (cause) {
      // The collection may have been deleted, as any read model may be.
      this.#setUp.forget();
      const { data, cause: inner } = cause as { data?: { status?: { error?: string } }; cause?: unknown };
      throw this.#toError(new Error(data?.status?.error ?? messageOf(inner ?? cause), { cause }));
    }
  }

  async #create(size: number): Promise<void> {
    const client = this.#client;
    const name = this.#name;
    const exists = async (): Promise<boolean> => (await client.collectionExists(name)).exists;
    if (!(await exists())) {
      // A point has a vector for each passage, and is scored by the nearest.
      const dense = { size, distance: "Cosine", multivector_config: { comparator: "max_sim" } } as const;
      const vectors = { vectors: { dense }, sparse_vectors: { sparse: {} } } as const;
      // Search is exact, so no graph is built. Another process may create the collection first.
      await client.createCollection(name, { ...vectors, hnsw_config: { m: 0 } }).catch(async (error) => {
        if (!(await exists())) throw error;
      });
    }
    const { payload_schema: present } = await client.getCollection(name);
    for (const [field_name, field_schema] of Object.entries(INDEXES)) {
      if (!present[field_name]) confirm(await client.createPayloadIndex(name, { ...WRITE, field_name, field_schema }));
    }
  }
}

/** The client does not throw when the server gives up waiting. */
function confirm({ status }: Schemas["UpdateResult"]): void {
  if (status !== "completed") throw new Error(`an update ended as ${status}`);
}
