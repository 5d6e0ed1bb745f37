// Three real nodes each of MongoDB and Kafka. They take minutes to start and fail over, so only the full drills run this.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { MongoClient } from "mongodb";
import { expect, onTestFinished, test } from "vitest";
import { freePort, kafkaCommand, listening, mongoCommand, until } from "../../infra/programs.ts";
import { temporaryFolder } from "../support/backends.ts";
import { emptyCluster, withCluster } from "../support/cluster.ts";
import { expectNoLossUnderLoad } from "../support/under-load.ts";

const threeOf = (make) => Promise.all([0, 1, 2].map(make));

async function startNode(port, commandIn) {
  const data = join(temporaryFolder(), "data");
  mkdirSync(data);
  const [program, ...args] = commandIn(data);
  let child = spawn(program, args, { stdio: "ignore" });
  const kill = () => child.kill("SIGKILL") && once(child, "exit");
  const started = () => until(`a node to listen on ${port}`, () => listening(port));
  onTestFinished(kill);
  await started();
  return {
    host: `127.0.0.1:${port}`,
    kill,
    restart() {
      child = spawn(program, args, { stdio: "ignore" });
      return started();
    },
  };
}

async function startMongo() {
  const ports = await threeOf(freePort);
  const nodes = await threeOf((id) => startNode(ports[id], (data) => mongoCommand(ports[id], data)));
  const members = nodes.map(({ host }, _id) => ({ _id, host }));
  await command(`mongodb://${nodes[0].host}/?directConnection=true`, { replSetInitiate: { _id: "rs0", members } });
  const url = `mongodb://${nodes.map(({ host }) => host)}/?replicaSet=rs0`;
  async function primary() {
    const { primary } = await command(url, { hello: 1 });
    return nodes.find(({ host }) => host === primary);
  }
  await primary();
  return { url, primary };
}

async function command(url, document) {
  const client = new MongoClient(url);
  return client
    .db("admin")
    .command(document)
    .finally(() => client.close());
}

async function startKafka() {
  const ports = await threeOf(async () => ({ port: await freePort(), controller: await freePort() }));
  return threeOf((id) => startNode(ports[id].port, (data) => kafkaCommand(data, id, ports)));
}

withCluster("replicated servers", () => {
  test("losing MongoDB's primary, or any Kafka broker, ends no process and loses no write", async () => {
    const [mongo, brokers] = await Promise.all([startMongo(), startKafka()]);
    const cluster = emptyCluster({
      ANNALIST_MONGO_URL: mongo.url,
      ANNALIST_KAFKA_BROKERS: brokers.map(({ host }) => host).join(","),
    });
    await expectNoLossUnderLoad(cluster, async ({ apis, workers, progress }) => {
      for (const node of [await mongo.primary(), ...brokers]) {
        await node.kill();
        await progress();
        await node.restart();
        await progress();
      }
      expect([...apis, ...workers].map(({ child }) => child.exitCode)).toEqual([null, null, null, null]);
    });
  }, 900_000);
});
