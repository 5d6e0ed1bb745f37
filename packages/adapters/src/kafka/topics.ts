import { setTimeout as sleep } from "node:timers/promises";
import { topicName } from "@annalist/core";
import type { LeaderRole, Topic } from "@annalist/engine";
import type { Admin } from "kafkajs";
import { TIMEOUT_MS } from "../remote/server.ts";

/** Each has a topic with one partition and no messages. Whoever is assigned the partition has the role. */
const LEADER_ROLES: LeaderRole[] = ["relay", "jobs"];

/** One event may list 2 MB of ids, and a dead letter is a whole command with its reason. */
const LARGE = { "max.message.bytes": String(4 * 2 ** 20) };
const TOPICS: Record<Topic, Record<string, string>> = {
  commands: {},
  outcomes: {},
  "dead-letters": LARGE,
  events: LARGE,
};

/** Creates those that are missing, with the broker's default replication, and waits until the broker lists them. */
export async function createTopics(
  admin: Admin,
  { namespace, partitions }: { namespace: string; partitions: number },
): Promise<void> {
  const wanted = [
    ...Object.entries(TOPICS).map(([name, config]) => ({
      topic: topicName(namespace, name),
      numPartitions: partitions,
      configEntries: Object.entries(config).map(([name, value]) => ({ name, value })),
    })),
    ...LEADER_ROLES.map((name) => ({ topic: topicName(namespace, name), numPartitions: 1 })),
  ];
  for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
    const present = await admin.listTopics();
    const topics = wanted.filter(({ topic }) => !present.includes(topic));
    if (topics.length === 0) return;
    await admin.createTopics({ topics, waitForLeaders: false });
    // Offsets come only from leaders. A consumer that started before there were any would have to join its group again.
    for (const { topic } of topics) await admin.fetchTopicOffsets(topic).catch(() => {});
  }
  throw new Error(`the topics of ${namespace} were created and did not appear`);
}
