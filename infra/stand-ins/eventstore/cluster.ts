// The gRPC calls that the real client makes, answered as the nodes of a KurrentDB cluster answer them.

import { once } from "node:events";
import { promisify } from "node:util";
import gossipServices from "@eventstore/db-client/generated/gossip_grpc_pb.js";
import gossip from "@eventstore/db-client/generated/gossip_pb.js";
import featureServices from "@eventstore/db-client/generated/serverfeatures_grpc_pb.js";
import features from "@eventstore/db-client/generated/serverfeatures_pb.js";
import shared from "@eventstore/db-client/generated/shared_pb.js";
import streamServices from "@eventstore/db-client/generated/streams_grpc_pb.js";
import messages, {
  type AppendReq,
  type AppendResp,
  type DeleteReq,
  type ReadReq,
  type ReadResp,
} from "@eventstore/db-client/generated/streams_pb.js";
import grpc, {
  type ServerReadableStream,
  type ServerUnaryCall,
  type ServerWritableStream,
  type sendUnaryData,
} from "@grpc/grpc-js";
import { Log, nameOf, refusal } from "./log.ts";

/** A test sets a node's state. */
export interface Node {
  port: number;
  /** One that hangs keeps its sockets and says nothing. One that is deposed lets an append through, and reports a timeout. */
  state: "leader" | "follower" | "electing" | "hanging" | "deposed" | "dead";
  /** The status with which it turns every call down. */
  refusing?: grpc.status;
  kill(): void;
}

export interface Cluster {
  log: Log;
  nodes: Node[];
}

/** On loopback. A port of 0 is any that is free. The first node leads. */
export async function startCluster(ports: number[]): Promise<Cluster> {
  const cluster: Cluster = { log: new Log(), nodes: [] };
  for (const port of ports) {
    const server = new grpc.Server({ "grpc.max_receive_message_length": 17 * 1024 * 1024 });
    const node: Node = {
      port,
      state: cluster.nodes.length === 0 ? "leader" : "follower",
      kill() {
        node.state = "dead";
        server.forceShutdown();
      },
    };
    server.addService(streamServices.StreamsService, streamsOf(cluster, node));
    server.addService(gossipServices.GossipService, gossipOf(cluster, node));
    server.addService(featureServices.ServerFeaturesService, { getSupportedMethods });
    node.port = await promisify(server.bindAsync.bind(server))(
      `127.0.0.1:${port}`,
      grpc.ServerCredentials.createInsecure(),
    );
    cluster.nodes.push(node);
  }
  return cluster;
}

function streamsOf({ log, nodes }: Cluster, node: Node): grpc.UntypedServiceImplementation {
  async function admit({ metadata }: { metadata: grpc.Metadata }): Promise<void> {
    if (node.state === "hanging") await new Promise(() => {});
    if (node.refusing) throw refusal(node.refusing, "Refused");
    if (node.state === "electing") throw refusal(grpc.status.UNAVAILABLE, "Server Is Not Ready");
    if (node.state !== "follower" || metadata.get("requires-leader").length === 0) return;
    const port = String(nodes.find(({ state }) => state === "leader")?.port);
    const fields = { exception: "not-leader", "leader-endpoint-host": "127.0.0.1", "leader-endpoint-port": port };
    throw refusal(grpc.status.NOT_FOUND, "Leader info available", fields);
  }

  async function append(call: ServerReadableStream<AppendReq, AppendResp>): Promise<AppendResp> {
    const [first, ...rest]: AppendReq[] = await call.toArray();
    await admit(call);
    if (call.cancelled) throw refusal(grpc.status.CANCELLED, "Cancelled");
    const events = rest.flatMap((request) => request.getProposedMessage() ?? []);
    const succeeded = log.append(first?.getOptions() as AppendReq.Options, events);
    if (node.state === "deposed") throw refusal(grpc.status.ABORTED, "Operation timed out: Request canceled by server");
    return succeeded
      ? new messages.AppendResp().setSuccess(new messages.AppendResp.Success().setCurrentRevision("0"))
      : new messages.AppendResp().setWrongExpectedVersion(new messages.AppendResp.WrongExpectedVersion());
  }

  async function read(call: ServerWritableStream<ReadReq, ReadResp>): Promise<void> {
    const cancelled = new AbortController();
    call.on("cancelled", () => cancelled.abort());
    await admit(call);
    const options = call.request.getOptions() as ReadReq.Options;
    for await (const response of options.hasSubscription()
      ? log.subscribe(options, cancelled.signal)
      : log.read(options)) {
      await admit(call);
      if (!call.write(response)) await once(call, "drain", cancelled);
    }
    call.end();
  }

  return {
    append: (call: Parameters<typeof append>[0], reply: sendUnaryData<AppendResp>) =>
      append(call).then((response) => reply(null, response), reply),
    read: (call: Parameters<typeof read>[0]) =>
      read(call).catch((error) => call.cancelled || call.emit("error", error)),
    delete({ request }: ServerUnaryCall<DeleteReq, unknown>, reply: sendUnaryData<unknown>) {
      log.softDelete(nameOf(request.getOptions()));
      reply(null, new messages.DeleteResp());
    },
    tombstone({ request }: ServerUnaryCall<DeleteReq, unknown>, reply: sendUnaryData<unknown>) {
      log.tombstone(nameOf(request.getOptions()));
      reply(null, new messages.TombstoneResp());
    },
  };
}

function gossipOf({ nodes }: Cluster, own: Node): grpc.UntypedServiceImplementation {
  const { LEADER, FOLLOWER, UNKNOWN } = gossip.MemberInfo.VNodeState;
  const memberOf = ({ port, state }: Node): gossip.MemberInfo =>
    new gossip.MemberInfo()
      .setInstanceId(new shared.UUID().setString(crypto.randomUUID()))
      .setState(state === "leader" ? LEADER : state === "follower" ? FOLLOWER : UNKNOWN)
      .setIsAlive(state !== "dead" && state !== "hanging")
      .setHttpEndPoint(new gossip.EndPoint().setAddress("127.0.0.1").setPort(port));
  return {
    read(_: unknown, reply: sendUnaryData<gossip.ClusterInfo>) {
      if (own.state !== "hanging") reply(null, new gossip.ClusterInfo().setMembersList(nodes.map(memberOf)));
    },
  };
}

/** It offers batch appends as a real server does, and does not implement them: the adapter must not make one. */
function getSupportedMethods(_: unknown, reply: sendUnaryData<features.SupportedMethods>): void {
  const methods = ["read", "append", "batchappend"].map((name) =>
    new features.SupportedMethod().setServiceName("event_store.client.streams.streams").setMethodName(name),
  );
  reply(null, new features.SupportedMethods().setMethodsList(methods));
}
