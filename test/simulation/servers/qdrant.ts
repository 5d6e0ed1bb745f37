import { dot, normOf } from "@annalist/core";
import { below, type Link } from "./link.ts";

// One collection with three replicas, as Qdrant's source has them. Each replica takes an update by itself, so two can
// arrive in different orders, and one that fails may have reached some. A quorum keeps only what two replicas agree on.

function holds(payload, condition) {
  const { key, match, range, must = [], must_not = [], should } = condition;
  if (key === undefined) {
    const test = (inner) => holds(payload, inner);
    return must.every(test) && !must_not.some(test) && (should?.some(test) ?? true);
  }
  const value = key.split(".").reduce((it, name) => it?.[name], payload);
  if (match) return (match.any ?? [match.value]).includes(value);
  const { gt = -Infinity, gte = -Infinity, lt = Infinity, lte = Infinity } = range;
  return value > gt && value >= gte && value < lt && value <= lte;
}

const matching = (replica, filter) => [...replica.values()].filter(({ payload }) => holds(payload, filter));

function checkMultivector(lists = []) {
  if (lists.length === 2 && lists[0].every((value) => Number.isInteger(value) && value >= 0))
    throw new Error("Qdrant reads these two lists as a sparse vector");
  if (lists.length * lists[0]?.length >= 2 ** 20) throw new Error("Qdrant takes no multivector of this size");
}

const UPDATES = {
  upsert(replica, { points, update_mode: mode, update_filter: filter = {} }) {
    for (const point of points) {
      checkMultivector(point.vector.dense);
      const stored = replica.get(point.id);
      const applies = stored ? mode !== "insert_only" && holds(stored.payload, filter) : mode !== "update_only";
      if (applies) replica.set(point.id, point);
    }
  },
  set_payload(replica, { payload, filter }) {
    for (const point of matching(replica, filter))
      replica.set(point.id, { ...point, payload: { ...point.payload, ...payload } });
  },
  delete_vectors(replica, { filter }) {
    for (const point of matching(replica, filter)) replica.set(point.id, { ...point, vector: {} });
  },
  delete(replica, { filter }) {
    for (const { id } of matching(replica, filter)) replica.delete(id);
  },
};

function ranked(replica, { query, filter, limit }) {
  const cosine = (vector) => Math.fround(dot(vector, query[0]) / (normOf(vector) * normOf(query[0]) || 1));
  const scoreOf = ({ payload, vector }) =>
    query.order_by ? -payload[query.order_by] : Math.max(...vector.dense.map(cosine));
  return matching(replica, filter)
    .filter(({ vector }) => query.order_by || vector.dense)
    .map((point) => ({ id: point.id, payload: point.payload, score: scoreOf(point) }))
    .sort((a, b) => b.score - a.score || (a.id < b.id ? -1 : 1))
    .slice(0, limit);
}

export class QdrantServer {
  readonly #collections = new Map<string, Map<string, object>[]>();

  /** Every point of every replica. */
  points() {
    return [...this.#collections.values()].flat().flatMap((replica) => [...replica.values()]);
  }

  /** Stands for the adapter's `Collection`. */
  connect({ request }: Link, name: string, version: number) {
    if (!this.#collections.has(name)) this.#collections.set(name, [new Map(), new Map(), new Map()]);
    const own = this.#collections.get(name);

    const update = (operations, replicas = own) =>
      request("qdrant update", async (pause) => {
        const outcomes = await Promise.allSettled(
          replicas.map(async (replica) => {
            for (const operation of operations) {
              await pause();
              for (const [kind, body] of Object.entries(operation)) UPDATES[kind](replica, body);
            }
          }),
        );
        for (const { reason } of outcomes) if (reason) throw reason;
      });

    /** The answer of one replica, and of a second if the read needs a quorum. */
    const ask = (method, consistency, read) =>
      request(`qdrant ${method}`, async (pause) => {
        const index = below(own.length);
        const first = read(own[index]);
        if (consistency === 1) return [first, first];
        await pause();
        return [first, read(own[(index + 1) % own.length])];
      });

    return {
      update,
      updateAll: async (operationsFor) => {
        for (const replicas of this.#collections.values()) await update(operationsFor(version), replicas);
      },
      retrieve: async (ids) =>
        (await ask("retrieve", 1, (replica) => ids.flatMap((id) => replica.get(id)?.payload ?? [])))[0],
      count: async (must, consistency) =>
        Math.min(...(await ask("count", consistency, (replica) => matching(replica, { must }).length))),
      async query(query, consistency) {
        const [first, second] = await ask("query", consistency, (replica) => ranked(replica, query));
        const agreed = new Set(second.map((found) => JSON.stringify(found)));
        return first.filter((found) => agreed.has(JSON.stringify(found)));
      },
    };
  }
}
