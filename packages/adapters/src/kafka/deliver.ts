import type { Bus, Delivery } from "@annalist/engine";
import type { Consumer, EachBatchPayload, KafkaMessage } from "kafkajs";

export const HEARTBEAT_MS = 1_000;
const PAUSE_MS = 2_000;

/** Hands a partition's messages over, and commits as they are finished with. Heartbeats go on meanwhile. */
export async function deliver(
  consumer: Consumer,
  { batch, resolveOffset, heartbeat, isRunning, isStale, pause }: EachBatchPayload,
  handle: Parameters<Bus["consume"]>[1],
): Promise<void> {
  const { topic, partition, messages } = batch;
  const deliveries = messages.map((message) => deliveryOf(partition, message));
  let lost: unknown;
  const beating = setInterval(() => heartbeat().catch((error) => (lost = error)), HEARTBEAT_MS);
  try {
    for (let done = 0; done < messages.length && isRunning() && !isStale(); ) {
      const finished = await handle(deliveries.slice(done, done + 1_000));
      if (finished === 0) return void setTimeout(pause(), PAUSE_MS).unref();
      done += finished;
      const { offset } = messages[done - 1] as KafkaMessage;
      await consumer.commitOffsets([{ topic, partition, offset: String(BigInt(offset) + 1n) }]);
      resolveOffset(offset);
      // The group is rebalancing, and kafkajs rejoins it when it is told.
      if (lost) throw lost;
    }
  } finally {
    clearInterval(beating);
  }
}

/** The time is in the id because offsets start again if a topic is deleted and made anew. */
function deliveryOf(partition: number, { key, value, offset, timestamp }: KafkaMessage): Delivery {
  return { id: `${partition}:${offset}:${timestamp}`, key: key?.toString(), value: value ?? new Uint8Array() };
}
