// Installs and runs the cluster's servers on loopback, without Docker, for the tests. Everything is kept in .servers.

import { spawn } from "node:child_process";
import { existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MongoClient } from "mongodb";
import { freePort, INFRA, kafkaCommand, listening, mongoCommand, run, state, tool, until } from "./programs.ts";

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
    prepare: (port) => [
      process.execPath,
      "--import",
      "tsx",
      join(INFRA, "stand-ins", "eventstore", "main.ts"),
      String(port),
    ],
  },

  mongodb: {
    variable: "ANNALIST_MONGO_URL",
    address: (port) => `mongodb://127.0.0.1:${port}/?directConnection=true`,
    install: (into) => run("micromamba", "create", "-qy", "-p", into, "-c", "conda-forge", "mongodb=8.0.23"),
    prepare: mongoCommand,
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
    prepare: async (port, data) => kafkaCommand(data, 0, [{ port, controller: await freePort() }]),
  },
};

/** An empty folder, in memory where there is one: the engine syncs each of a collection's many indexes as it creates them. */
function scratch(port: number): string {
  const folder = join(existsSync("/dev/shm") ? "/dev/shm" : state(), `annalist-qdrant-${port}`);
  rmSync(folder, { recursive: true, force: true });
  return folder;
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
