import { once } from "node:events";
import { createInterface } from "node:readline";
import { emitter } from "annalist/client";
import kafkajs from "kafkajs";
import { onTestFinished } from "vitest";
import { CLI, startNode } from "./processes.ts";

/** A real `annalist worker` process, once it says that it is running. */
export async function startWorker(env: object, ...args: string[]) {
  const child = startNode([CLI, "worker", "--json", ...args], { env });
  const exited = once(child, "close");
  const log = [];
  createInterface(child.stderr).on("line", (line) => log.push(line));
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  if (typeof line !== "string") throw new Error(`The worker did not start: ${log.join("\n")}`);
  return { ...JSON.parse(line), child, exited, log };
}

/** What another service would do with the store's topics, once a worker has created them. */
export async function neighbour({ brokers, options: { namespace } }) {
  const kafka = new kafkajs.Kafka({
    brokers,
    logLevel: kafkajs.logLevel.NOTHING,
    retry: { retries: 12, maxRetryTime: 2_000 },
  });
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  return {
    emit: emitter(producer, { namespace }),
    send: (messages) => producer.send({ topic: `${namespace}.commands`, messages }),
    /** A list that fills with a topic's messages, from its first. */
    async watch(topic: string) {
      const seen = [];
      const consumer = kafka.consumer({ groupId: `${namespace}.test.${topic}`, maxWaitTimeInMs: 200 });
      onTestFinished(() => consumer.disconnect());
      await consumer.subscribe({ topic: `${namespace}.${topic}`, fromBeginning: true });
      await consumer.run({
        async eachMessage({ message: { key, value, headers } }) {
          const named = Object.entries(headers).map(([name, bytes]) => [name, String(bytes)]);
          seen.push(
            topic === "dead-letters"
              ? { ...Object.fromEntries(named), value }
              : { key: String(key), ...JSON.parse(value) },
          );
        },
      });
      return seen;
    },
  };
}

/** How long to wait for what happens in another process. */
export const SOON = { timeout: 60_000, interval: 200 };
