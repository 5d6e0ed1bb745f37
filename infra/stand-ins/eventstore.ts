// A stand-in for EventStoreDB, for tests: the gRPC calls that the real client makes, over a log in memory.

import { EventEmitter, once } from "node:events";
import featureServices from "@eventstore/db-client/generated/serverfeatures_grpc_pb.js";
import features from "@eventstore/db-client/generated/serverfeatures_pb.js";
import shared from "@eventstore/db-client/generated/shared_pb.js";
import streamServices from "@eventstore/db-client/generated/streams_grpc_pb.js";
import messages, {
  type AppendReq,
  type AppendResp,
  type ReadReq,
  type ReadResp,
} from "@eventstore/db-client/generated/streams_pb.js";
import grpc, { type ServerReadableStream, type ServerWritableStream, type sendUnaryData } from "@grpc/grpc-js";

/** The server's default, counted as it counts: data, metadata and two bytes for each character of the type. */
const MAX_APPEND = 1024 * 1024;

interface Stored {
  stream: string;
  revision: number;
  position: number;
  proposed: AppendReq.ProposedMessage;
}

const all: Stored[] = [];
const streams = new Map<string, Stored[]>();
const news = new EventEmitter().setMaxListeners(0);

const nameOf = (options?: { getStreamIdentifier(): shared.StreamIdentifier | undefined }): string =>
  Buffer.from(options?.getStreamIdentifier()?.getStreamName_asU8() ?? []).toString();
const identifierOf = (stream: string): shared.StreamIdentifier =>
  new shared.StreamIdentifier().setStreamName(Buffer.from(stream));
const sizeOf = (event: AppendReq.ProposedMessage): number =>
  event.getData_asU8().length +
  event.getCustomMetadata_asU8().length +
  2 * (event.getMetadataMap().get("type") ?? "").length;

async function append(
  call: ServerReadableStream<AppendReq, AppendResp>,
  reply: sendUnaryData<AppendResp>,
): Promise<void> {
  const [first, ...rest]: AppendReq[] = await call.toArray().catch(() => []);
  const options = first?.getOptions();
  if (!options || call.cancelled) return;
  const events = rest.flatMap((request) => request.getProposedMessage() ?? []);
  if (events.reduce((sum, event) => sum + sizeOf(event), 0) > MAX_APPEND) {
    const metadata = new grpc.Metadata();
    metadata.set("exception", "maximum-append-size-exceeded");
    metadata.set("maximum-append-size", String(MAX_APPEND));
    return reply({ code: grpc.status.INVALID_ARGUMENT, details: "Maximum Append Size Exceeded.", metadata });
  }

  const stream = nameOf(options);
  const stored = streams.get(stream) ?? [];
  const expected = options.hasAny() ? stored.length : options.hasNoStream() ? 0 : Number(options.getRevision()) + 1;
  const idOf = (event?: AppendReq.ProposedMessage): string => String(event?.getId()?.serializeBinary());
  const repeated = events.every((event, index) => idOf(event) === idOf(stored[expected + index]?.proposed));
  if (expected !== stored.length && !repeated) {
    return reply(
      null,
      new messages.AppendResp().setWrongExpectedVersion(new messages.AppendResp.WrongExpectedVersion()),
    );
  }
  for (const proposed of repeated ? [] : events) {
    // Positions are byte offsets, with gaps.
    const event = { stream, revision: stored.length, position: (all.length + 1) * 1_000, proposed };
    stored.push(event);
    all.push(event);
  }
  streams.set(stream, stored);
  news.emit("append");
  const success = new messages.AppendResp.Success().setCurrentRevision(String(expected + events.length - 1));
  reply(null, new messages.AppendResp().setSuccess(success));
}

function responseOf({ stream, revision, position, proposed }: Stored): ReadResp {
  const event = new messages.ReadResp.ReadEvent.RecordedEvent()
    .setId(proposed.getId())
    .setStreamIdentifier(identifierOf(stream))
    .setStreamRevision(String(revision))
    .setCommitPosition(String(position))
    .setPreparePosition(String(position))
    .setCustomMetadata(proposed.getCustomMetadata_asU8())
    .setData(proposed.getData_asU8());
  for (const [key, value] of proposed.getMetadataMap().toArray()) event.getMetadataMap().set(key, value);
  return new messages.ReadResp().setEvent(new messages.ReadResp.ReadEvent().setEvent(event));
}

async function* responsesTo(options: ReadReq.Options, signal: AbortSignal): AsyncGenerator<ReadResp> {
  if (options.hasSubscription()) {
    const prefixes = options.getFilter()?.getStreamIdentifier()?.getPrefixList() ?? [""];
    yield new messages.ReadResp().setConfirmation(new messages.ReadResp.SubscriptionConfirmation());
    // A subscription leaves out the event at its position.
    for (let next = Number(options.getAll()?.getPosition()?.getCommitPosition() ?? 0) / 1_000; ; next++) {
      while (next >= all.length) await once(news, "append", { signal });
      const event = all[next] as Stored;
      if (prefixes.some((prefix) => event.stream.startsWith(prefix))) yield responseOf(event);
    }
  }
  const stream = options.getStream();
  const events = stream ? streams.get(nameOf(stream)) : all;
  if (!events) {
    const missing = new messages.ReadResp.StreamNotFound().setStreamIdentifier(identifierOf(nameOf(stream)));
    yield new messages.ReadResp().setStreamNotFound(missing);
    return;
  }
  // A read of all streams includes the event at its position.
  const inAll = Math.max(0, Number(options.getAll()?.getPosition()?.getCommitPosition() ?? 0) / 1_000 - 1);
  const from = stream ? Number(stream.getRevision()) : inAll;
  const count = Number(options.getCount());
  const backwards = options.getReadDirection() === messages.ReadReq.Options.ReadDirection.BACKWARDS;
  for (const event of backwards ? events.slice(-count).reverse() : events.slice(from, from + count))
    yield responseOf(event);
}

async function read(call: ServerWritableStream<ReadReq, ReadResp>): Promise<void> {
  const cancelled = new AbortController();
  call.on("cancelled", () => cancelled.abort());
  try {
    for await (const response of responsesTo(call.request.getOptions() as ReadReq.Options, cancelled.signal)) {
      if (!call.write(response)) await once(call, "drain", cancelled);
    }
  } catch (error) {
    if (!cancelled.signal.aborted) throw error;
  }
  call.end();
}

/** It offers batch appends as a real server does, and does not implement them: the adapter must not make one. */
function getSupportedMethods(_: unknown, reply: sendUnaryData<features.SupportedMethods>): void {
  const methods = ["read", "append", "batchappend"].map((name) =>
    new features.SupportedMethod().setServiceName("event_store.client.streams.streams").setMethodName(name),
  );
  reply(null, new features.SupportedMethods().setMethodsList(methods));
}

const server = new grpc.Server({ "grpc.max_receive_message_length": 17 * 1024 * 1024 });
server.addService(streamServices.StreamsService, { append, read });
server.addService(featureServices.ServerFeaturesService, { getSupportedMethods });
server.bindAsync(`127.0.0.1:${process.argv[2]}`, grpc.ServerCredentials.createInsecure(), (error) => {
  if (error) throw error;
});
