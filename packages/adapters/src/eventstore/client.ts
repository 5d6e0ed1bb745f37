import { AnnalistError, messageOf } from "@annalist/core";
import { EventStoreDBClient } from "@eventstore/db-client";
import type { Refusal } from "../remote/server.ts";

/** By the gRPC status. The only invalid argument that Annalist can send is one that is too large. */
const REFUSALS: Record<number, Refusal> = { 3: "too_large", 7: "forbidden", 16: "unauthorized" };
const DEADLINE_EXCEEDED = 4;
const ABORTED = 10;

/** It connects when it is first used, to the leader if the URL lets it discover one. */
export function createClient(url: string): EventStoreDBClient {
  let client: EventStoreDBClient;
  try {
    // The server's new name brought a new scheme, with the same meaning.
    client = EventStoreDBClient.connectionString(url.replace(/^kurrentdb/, "esdb"));
  } catch (error) {
    // A parse error quotes the whole URL, password and all.
    const why = error instanceof Error && !("connectionString" in error) ? error.message : "it cannot be parsed";
    throw new AnnalistError("invalid", `the log's URL must be like esdb://user:password@host:2113: ${why}`);
  }
  const { handleError } = client as unknown as { handleError(...given: unknown[]): Promise<void> };
  return Object.assign(client, {
    // This keeps appends off the batch call. That has no deadline, and its replies are matched in one table for the whole
    // process, so that closing one store can crash another.
    supports: async () => false,
    // The client does not await this, so a rediscovery that fails would end the process. Its next call tries again.
    handleError: (...given: unknown[]) => handleError(...given).catch(() => {}),
  });
}

export function refusalOf(error: unknown): Refusal | undefined {
  return REFUSALS[statusOf(error)];
}

/** Whether a node took too long, as a leader does that hangs or has lost its majority. */
export function isTimeout(error: unknown): boolean {
  return [DEADLINE_EXCEEDED, ABORTED].includes(statusOf(error));
}

export function timeout(ms: number): Error {
  return Object.assign(new Error(`it did not respond for ${ms} ms`), { code: DEADLINE_EXCEEDED });
}

export function describe(error: unknown): string {
  const message = messageOf(error);
  return /wrong version number|packet length too long/i.test(message)
    ? "it does not speak TLS; if that is intended, add ?tls=false to the log's URL"
    : message;
}

function statusOf(error: unknown): number {
  return Number((error as { code?: number }).code);
}
