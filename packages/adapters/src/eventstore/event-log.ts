import { isWithin } from "@annalist/core";
import { type EventLog, foreignPosition, ORIGIN, type SealedEvent } from "@annalist/engine";
import {
  ANY,
  BACKWARDS,
  binaryEvent,
  END,
  jsonEvent,
  NO_STREAM,
  type Position,
  type RecordedEvent,
} from "@eventstore/db-client";
import { uuidOf } from "../remote/server.ts";
import { PAGE_BYTES, unreadable } from "../stored.ts";
import { decodeClear, encodeClear } from "./codec.ts";
import { Connection } from "./connection.ts";

/** A stream for each space, in the category of the namespace. The server counts revisions from 0. */
export function openEventStore(url: string, namespace: string): { log: EventLog; close(): Promise<void> } {
  const server = new Connection(url);
  const prefix = `${namespace}-`;
  /** The server cannot list streams unless it runs projections, so each space is named here before its first append. */
  const register = `${namespace}.spaces`;
  /** The registered spaces whose first append is known to have followed. */
  const begun = new Set<string>();

  async function last(space: string): Promise<RecordedEvent | undefined> {
    const backwards = server.read(prefix + space, { direction: BACKWARDS, fromRevision: END, maxCount: 1 });
    for await (const event of backwards) return event;
    return undefined;
  }

  const log: EventLog = {
    // The server's default limit of 1 MiB for an append always admits this.
    sharedAppendBytes: 768 * 1024,

    async head(space) {
      const event = await last(space);
      if (!event) return ORIGIN;
      const revision = Number(event.revision) + 1;
      const { hash, recordedAt } = decodeClear(space, event.metadata) ?? unreadable(space, revision);
      return { revision, hash, recordedAt };
    },

    async read(space, after, limit) {
      const events: SealedEvent[] = [];
      let bytes = 0;
      for await (const event of server.read(prefix + space, { fromRevision: BigInt(after), maxCount: limit })) {
        const clear = decodeClear(space, event.metadata);
        // A page stops short of an unreadable event, so that those before it can still be read and verified.
        if (!clear) return events.length > 0 ? events : unreadable(space, after + 1);
        const sealed = Buffer.from(event.data as Uint8Array);
        events.push({ clear, sealed });
        bytes += (event.metadata as Uint8Array).length + sealed.length;
        if (bytes > PAGE_BYTES) break;
      }
      return events;
    },

    async append(space, expected, events) {
      if (expected === 0) await server.append(register, ANY, [jsonEvent({ type: "space", data: { space } })]);
      const records = events.map(({ clear, sealed }) =>
        binaryEvent({ id: uuidOf(clear.hash), type: clear.type, data: sealed, metadata: encodeClear(space, clear) }),
      );
      return server.append(prefix + space, expected === 0 ? NO_STREAM : BigInt(expected - 1), records);
    },

    async *spaces(within, after = "") {
      const isWanted = (space: string): boolean => space > after && isWithin(space, within ?? space);
      for await (const { data } of server.read(register, {})) {
        const { space } = data as { space: string };
        if (isWanted(space) && !begun.has(space) && (await last(space))) begun.add(space);
      }
      yield [...begun].filter(isWanted).sort();
    },

    position: async () => writePosition(await server.last()),

    async *entries(after) {
      const end = await server.last();
      let from = readPosition(after);
      if (after !== undefined && !(from && end && from.commit <= end.commit)) throw foreignPosition();
      while (writePosition(from) !== writePosition(end)) {
        const page = await server.readAll(from, end as Position);
        if (page.length === 0) throw foreignPosition();
        from = page.at(-1)?.position;
        yield page
          .filter(({ streamId }) => streamId.startsWith(prefix))
          .map(({ streamId, revision, position }) => ({
            space: streamId.slice(prefix.length),
            revision: Number(revision) + 1,
            position: writePosition(position),
          }));
      }
    },

    async *follow(after, signal) {
      for await (const batch of server.subscribe(prefix, readPosition(after), signal)) {
        const events = batch.flatMap(
          ({ streamId, metadata }) => decodeClear(streamId.slice(prefix.length), metadata) ?? [],
        );
        yield { events, position: writePosition(batch.at(-1)?.position) };
      }
    },
  };
  return { log, close: () => server.close() };
}

function writePosition(position: Position | undefined): string {
  return position ? `${position.commit}/${position.prepare}` : "";
}

function readPosition(text = ""): Position | undefined {
  const [, commit, prepare] = text.match(/^(\d+)\/(\d+)$/) ?? [];
  return commit && prepare ? { commit: BigInt(commit), prepare: BigInt(prepare) } : undefined;
}
