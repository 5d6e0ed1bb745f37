import { once } from "node:events";
import type { ConnectionOptions } from "node:tls";
import { inRuns, messageOf, topicName } from "@annalist/core";
import type { Bus } from "@annalist/engine";
import kafkajs, { type Consumer, type SASLOptions } from "kafkajs";
import { type Refusal, serverError, TIMEOUT_MS } from "../remote/server.ts";
import { addCodecs } from "./codecs.ts";
import { deliver, HEARTBEAT_MS } from "./deliver.ts";
import { stopIdleTimers } from "./request-timers.ts";
import { createTopics } from "./topics.ts";

export interface KafkaSettings {
  brokers: string[];
  namespace: string;
  tls?: boolean | ConnectionOptions;
  sasl?: { mechanism: "plain" | "scram-sha-256" | "scram-sha-512"; username: string; password: string };
  /** Of the topics that it creates. */
  partitions: number;
}

/** Half of a broker's default limit for one batch, which `send` does not split. */
const SEND_BYTES = 512 * 1024;
/** How soon a killed worker's partitions pass to another. */
const SESSION_MS = 10_000;

export async function openKafka(settings: KafkaSettings): Promise<Bus> {
  const { brokers, namespace, tls, sasl } = settings;
  addCodecs();
  stopIdleTimers();
  const toError = serverError("Kafka", brokers.join(","), refusalOf, (cause) =>
    causesOf(cause).map(messageOf).join(" "),
  );
  const fail = (cause: unknown): never => {
    throw toError(cause);
  };
  const kafka = new kafkajs.Kafka({
    clientId: namespace,
    brokers,
    ssl: tls,
    sasl: sasl as SASLOptions | undefined,
    connectionTimeout: TIMEOUT_MS,
    // Whoever uses the bus tries again for as long as it takes, and says so.
    retry: { retries: 3 },
    logLevel: kafkajs.logLevel.NOTHING,
  });
  const admin = kafka.admin();
  // Not idempotent: after a failure kafkajs reuses a sequence number, and the broker drops a message that is new.
  const producer = kafka.producer({
    allowAutoTopicCreation: false,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  const close = async (): Promise<void> => void (await Promise.all([admin.disconnect(), producer.disconnect()]));
  const prepare = async (): Promise<void> => {
    await admin.connect();
    await createTopics(admin, settings);
    await producer.connect();
  };
  await prepare().catch((error) => close().then(() => fail(error)));

  /** Keeps a member in the group that is named after a topic, until the signal or a failure. */
  async function joinGroup(
    topic: string,
    signal: AbortSignal,
    start: (consumer: Consumer, stop: (error: unknown) => void) => Promise<void>,
  ): Promise<void> {
    const consumer = kafka.consumer({
      groupId: topic,
      sessionTimeout: SESSION_MS,
      heartbeatInterval: HEARTBEAT_MS,
      maxWaitTimeInMs: HEARTBEAT_MS / 2,
      allowAutoTopicCreation: false,
      retry: { retries: 3, restartOnFailure: async () => false },
    });
    const failed = new AbortController();
    const ended = AbortSignal.any([signal, failed.signal]);
    consumer.on(consumer.events.CRASH, ({ payload }) => failed.abort(payload.error));
    try {
      await prepare();
      await consumer.connect();
      await consumer.subscribe({ topic, fromBeginning: true });
      await start(consumer, (error) => failed.abort(error));
      if (!ended.aborted) await once(ended, "abort");
      if (!signal.aborted) throw failed.signal.reason;
    } catch (error) {
      fail(error);
    } finally {
      await consumer.disconnect().catch(() => {});
    }
  }

  return {
    close,

    async publish(topic, messages) {
      for (const run of inRuns(messages, SEND_BYTES, ({ key = "", value }) => 3 * key.length + value.length + 100)) {
        const records = run.map(({ key, value, headers }) => ({ key, value: Buffer.from(value), headers }));
        await producer.send({ topic: topicName(namespace, topic), messages: records, acks: -1 }).catch(fail);
      }
    },

    consume: (topic, handle, signal) =>
      joinGroup(topicName(namespace, topic), signal, (consumer) =>
        consumer.run({
          autoCommit: false,
          eachBatchAutoResolve: false,
          partitionsConsumedConcurrently: 8,
          eachBatch: (payload) => deliver(consumer, payload, handle),
        }),
      ),

    lead(role, work, signal) {
      const topic = topicName(namespace, role);
      let lease = new AbortController();
      let leading: Promise<void> = Promise.resolve();
      // The position is kept as the note on the offset of the role's one partition.
      const serve = async (consumer: Consumer, signal: AbortSignal): Promise<void> => {
        const [saved] = await admin.fetchOffsets({ groupId: topic, topics: [topic] });
        const save = (metadata: string): Promise<void> =>
          consumer.commitOffsets([{ topic, partition: 0, offset: "0", metadata }]).catch(fail);
        await work({ position: saved?.partitions[0]?.metadata || undefined, save, signal });
      };
      return joinGroup(topic, signal, (consumer, stop) => {
        consumer.on(consumer.events.REBALANCING, () => lease.abort());
        consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
          lease.abort();
          if (!payload.memberAssignment[topic]?.length) return;
          lease = new AbortController();
          const ending = AbortSignal.any([signal, lease.signal]);
          leading = leading
            .then(() => serve(consumer, ending))
            .catch((error) => (ending.aborted ? undefined : stop(error)));
        });
        return consumer.run({ autoCommit: false, eachBatch: async () => {} });
      }).finally(() => {
        lease.abort();
        return leading;
      });
    },
  };
}

/** An error and those inside it. kafkajs gives the reason for each topic that it could not create only there. */
function causesOf(error: unknown): unknown[] {
  const { errors = [] } = error as { errors?: unknown[] };
  return [error, ...errors];
}

function refusalOf(error: unknown): Refusal | undefined {
  const causes = causesOf(error) as { name?: string; type?: string }[];
  if (causes.some(({ name }) => name === "KafkaJSSASLAuthenticationError")) return "unauthorized";
  return causes.some(({ type }) => type?.endsWith("AUTHORIZATION_FAILED")) ? "forbidden" : undefined;
}
