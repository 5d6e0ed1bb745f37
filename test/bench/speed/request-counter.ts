import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { EventStoreDBClient } from "@eventstore/db-client";
import { MongoClient } from "mongodb";

export type Requests = Record<"EventStoreDB" | "MongoDB" | "Qdrant", number>;
type Method = (...given: unknown[]) => unknown;

/** Counts, in their drivers, the requests of the stores that some work opens. */
export async function countingRequests<T>(
  work: (during: (action: () => Promise<unknown>) => Promise<Requests>) => Promise<T>,
): Promise<T> {
  let counts: Requests = { EventStoreDB: 0, MongoDB: 0, Qdrant: 0 };
  const restorers: (() => void)[] = [];
  function before<Owner extends object>(prototype: Owner, name: keyof Owner, note: (owner: Owner) => unknown): void {
    const original = prototype[name] as Method;
    function wrapped(this: Owner, ...given: unknown[]): unknown {
      note(this);
      return original.apply(this, given);
    }
    Object.assign(prototype, { [name]: wrapped });
    restorers.push(() => Object.assign(prototype, { [name]: original }));
  }

  for (const name of ["readStream", "readAll", "appendToStream"] as const) {
    before(EventStoreDBClient.prototype, name, () => counts.EventStoreDB++);
  }
  before(MongoClient.prototype, "connect", (client) => {
    if (client.listenerCount("commandStarted") > 0) return;
    Object.assign(client, { monitorCommands: true }).on("commandStarted", () => counts.MongoDB++);
  });
  const onFetch = (): number => counts.Qdrant++;
  subscribe("undici:request:create", onFetch);
  restorers.push(() => unsubscribe("undici:request:create", onFetch));

  try {
    return await work(async (action) => {
      counts = { EventStoreDB: 0, MongoDB: 0, Qdrant: 0 };
      await action();
      return { ...counts };
    });
  } finally {
    for (const restore of restorers) restore();
  }
}
