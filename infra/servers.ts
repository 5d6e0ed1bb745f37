// Installs and runs the cluster's servers on loopback, without Docker, for the tests. Everything is kept in .servers.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { MongoClient } from "mongodb";

const INFRA = fileURLToPath(new URL(".", import.meta.url));
const HOME = join(INFRA, "..", ".servers");
const tool = (...path: string[]): string => join(HOME, "tools", ...path);
const state = (...path: string[]): string => join(HOME, "state", ...path);

interface Server {
  variable: string;
  address(port: number): string;
  install?(into: string): void;
  /** Its command line. */
  prepare(port: number, data: string): Promise<string[]> | string[];
  started?(address: string): Promise<void>;
}

const SERVERS: Record<string, Server> = {
  eventstore: {
    variable: "ANNALIST_LOG_URL",
    address: (port) => `esdb://127.0.0.1:${port}?tls=false`,
    prepare: (port) => [process.execPath, "--import", "tsx", join(INFRA, "stand-ins", "eventstore.ts"), String(port)],
  },

  mongodb: {
    variable: "ANNALIST_MONGO_URL",
    address: (port) => `mongodb://127.0.0.1:${port}/?directConnection=true`,
    install: (into) => run("micromamba", "create", "-qy", "-p", into, "-c", "conda-forge", "mongodb=8.0.23"),
    // With notablescan, a query that no index serves is an error.
    prepare: (port, data) => [
      tool("mongodb", "bin", "mongod"),
      ...`--port ${port} --bind_ip 127.0.0.1 --nounixsocket --replSet rs0 --wiredTigerCacheSizeGB 1`.split(" "),
      ...["--setParameter", "notablescan=1", "--dbpath", data],
    ],
    async started(address) {
      const client = new MongoClient(address);
      const admin = client.db("admin");
      await admin.command({ replSetGetStatus: 1 }).catch(() => admin.command({ replSetInitiate: {} }));
      await until("MongoDB to be primary", async () => (await admin.command({ hello: 1 })).isWritablePrimary);
      await client.close();
    },
  },

  qdrant: {
    variable: "ANNALIST_QDRANT_URL",
    address: (port) => `http://127.0.0.1:${port}`,
    install(into) {
      run("python3", "-m", "venv", into);
      run(join(into, "bin", "pip"), "install", "-q", "--disable-pip-version-check", "qdrant-edge-py==0.9.0");
    },
    prepare: (port) => [
      tool("qdrant", "bin", "python"),
      join(INFRA, "stand-ins", "qdrant.py"),
      String(port),
      scratch(port),
    ],
  },

  kafka: {
    variable: "ANNALIST_KAFKA_BROKERS",
    address: (port) => `127.0.0.1:${port}`,
    install(into) {
      const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
      run(
        "mvn",
        "-q",
        "-B",
        "-f",
        join(INFRA, "kafka.pom.xml"),
        goal,
        "-DincludeScope=runtime",
        `-DoutputDirectory=${into}`,
      );
    },
    async prepare(port, data) {
      const java = [
        "-Xmx768m",
        "-XX:TieredStopAtLevel=1",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        "-cp",
        tool("kafka", "*"),
      ];
      const file = `${data}.properties`;
      if (!existsSync(file)) {
        writeFileSync(file, kafkaProperties(port, await freePort(), data));
        run("java", ...java, "kafka.tools.StorageTool", "format", "-t", "annalistTestCluster00A", "-c", file);
      }
      return ["java", ...java, "kafka.Kafka", file];
    },
  },
};

function kafkaProperties(port: number, controller: number, data: string): string {
  return `node.id=1
process.roles=broker,controller
listeners=PLAINTEXT://127.0.0.1:${port},CONTROLLER://127.0.0.1:${controller}
advertised.listeners=PLAINTEXT://127.0.0.1:${port}
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:${controller}
log.dirs=${data}
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
`;
}

/** An empty folder, in memory where there is one: the engine syncs each of a collection's many indexes as it creates them. */
function scratch(port: number): string {
  const folder = join(existsSync("/dev/shm") ? "/dev/shm" : state(), `annalist-qdrant-${port}`);
  rmSync(folder, { recursive: true, force: true });
  return folder;
}

function run(program: string, ...args: string[]): void {
  try {
    execFileSync(program, args, { stdio: ["ignore", 2, 2] });
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw missing
      ? new Error(`${program} is not on the PATH. This needs micromamba, Python 3, Java 17 and Maven.`)
      : error;
  }
}

async function until(what: string, holds: () => Promise<boolean> | boolean): Promise<void> {
  for (const deadline = Date.now() + 120_000; !(await holds()); await sleep(100)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}. The logs are in ${state()}.`);
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

function listening(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

function recordOf(name: string): { pid: number; port: number } | undefined {
  return existsSync(state(`${name}.json`)) ? JSON.parse(readFileSync(state(`${name}.json`), "utf8")) : undefined;
}

/** Gives the line that tells a process where the server is. */
async function start(name: string, { variable, address, install, prepare, started }: Server): Promise<string> {
  if (install && !existsSync(tool(`${name}.installed`))) {
    console.error(`Installing ${name}`);
    rmSync(tool(name), { recursive: true, force: true });
    install(tool(name));
    writeFileSync(tool(`${name}.installed`), "");
  }
  const port = recordOf(name)?.port ?? (await freePort());
  if (!(await listening(port))) {
    mkdirSync(state(name), { recursive: true });
    const [program = "", ...args] = await prepare(port, state(name));
    const log = openSync(state(`${name}.log`), "a");
    const child = spawn(program, args, { cwd: INFRA, detached: true, stdio: ["ignore", log, log] });
    child.unref();
    writeFileSync(state(`${name}.json`), JSON.stringify({ pid: child.pid, port }));
    await until(`${name} to listen`, () => {
      if (child.exitCode !== null) throw new Error(`${name} has exited. Its log is ${state(`${name}.log`)}.`);
      return listening(port);
    });
  }
  await started?.(address(port));
  return `${variable}='${address(port)}'\n`;
}

/** As a crash would. After a reboot the recorded id may be another process's, so a silent port is left alone. */
async function kill(name: string): Promise<void> {
  const record = recordOf(name);
  if (!record || !(await listening(record.port))) return;
  process.kill(record.pid, "SIGKILL");
  await until(`${name} to end`, async () => !(await listening(record.port)));
}

const [command, name = ""] = process.argv.slice(2);
const named = SERVERS[name];
if (command === "start") {
  let variables = "";
  for (const [name, server] of Object.entries(SERVERS)) variables += await start(name, server);
  writeFileSync(state("env"), variables);
  console.log(variables.replace(/^(?=.)/gm, "export ").trim());
} else if (command === "stop") {
  for (const name of Object.keys(SERVERS)) await kill(name);
  scratch(recordOf("qdrant")?.port ?? 0);
  rmSync(state(), { recursive: true, force: true, maxRetries: 5 });
} else if (command === "restart" && named) {
  await kill(name);
  await start(name, named);
} else {
  console.error(`Usage: npm run servers start | stop | restart (${Object.keys(SERVERS).join(" | ")})`);
  process.exitCode = 2;
}
