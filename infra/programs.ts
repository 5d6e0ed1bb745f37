// How the test servers' programs are found and started, one at a time or as the nodes of a cluster.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const INFRA = fileURLToPath(new URL(".", import.meta.url));
const HOME = join(INFRA, "..", ".servers");
export const tool = (...path: string[]): string => join(HOME, "tools", ...path);
export const state = (...path: string[]): string => join(HOME, "state", ...path);

/** With notablescan, a query that no index serves is an error. */
export function mongoCommand(port: number, data: string): string[] {
  const flags = `--port ${port} --bind_ip 127.0.0.1 --nounixsocket --replSet rs0 --wiredTigerCacheSizeGB 1`;
  return [tool("mongodb", "bin", "mongod"), ...flags.split(" "), "--setParameter", "notablescan=1", "--dbpath", data];
}

/** For one of some nodes, each a broker and a controller. It formats the folder, unless that has been done. */
export function kafkaCommand(data: string, id: number, nodes: { port: number; controller: number }[]): string[] {
  const java = [
    "-Xmx768m",
    "-XX:TieredStopAtLevel=1",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-cp",
    tool("kafka", "*"),
  ];
  const file = `${data}.properties`;
  if (!existsSync(file)) {
    const { port, controller } = nodes[id] ?? {};
    const properties = `node.id=${id}
process.roles=broker,controller
listeners=PLAINTEXT://127.0.0.1:${port},CONTROLLER://127.0.0.1:${controller}
advertised.listeners=PLAINTEXT://127.0.0.1:${port}
controller.listener.names=CONTROLLER
controller.quorum.voters=${nodes.map(({ controller }, id) => `${id}@127.0.0.1:${controller}`)}
log.dirs=${data}
default.replication.factor=${nodes.length}
min.insync.replicas=${Math.floor(nodes.length / 2) + 1}
offsets.topic.replication.factor=${nodes.length}
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
`;
    writeFileSync(file, properties);
    run("java", ...java, "kafka.tools.StorageTool", "format", "-t", "annalistTestCluster00A", "-c", file);
  }
  return ["java", ...java, "kafka.Kafka", file];
}

export function run(program: string, ...args: string[]): void {
  try {
    execFileSync(program, args, { stdio: ["ignore", 2, 2] });
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw missing
      ? new Error(`${program} is not on the PATH. This needs micromamba, Python 3, Java 17 and Maven.`)
      : error;
  }
}

export async function until(what: string, holds: () => Promise<boolean> | boolean): Promise<void> {
  for (const deadline = Date.now() + 120_000; !(await holds()); await sleep(100)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}. The logs are in ${state()}.`);
  }
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export function listening(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
