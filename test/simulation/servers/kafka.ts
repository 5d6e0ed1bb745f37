import { EventEmitter, once, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Bus, Message } from "@annalist/engine";
import { below, chance, type Link } from "./link.ts";

/**
 * Topics of one partition each. Messages come late and more than once. A holder of a partition or a role is sometimes
 * replaced, and learns of that only later, so that for a while there are two.
 */
export class KafkaServer {
  readonly topics: Record<string, Message[]> = { commands: [], outcomes: [], "dead-letters": [], events: [] };
  readonly #positions = new Map<string, string>();
  readonly #holders = new Map<string, AbortController>();
  readonly #news = new EventEmitter().setMaxListeners(0);

  /** `ended` aborts when the process does. */
  connect({ request }: Link, ended: AbortSignal): Bus {
    setMaxListeners(0, ended);
    const [holders, positions, news] = [this.#holders, this.#positions, this.#news];

    /** To join a group starts a rebalance, as does a lapse of the holder. */
    async function hold(group, signal, work) {
      for (let joining = true; !signal.aborted && !ended.aborted; joining = false) {
        const holder = holders.get(group);
        if (!joining && holder && !holder.signal.aborted && !chance(0.1)) {
          await sleep(1_000);
          continue;
        }
        const lease = new AbortController();
        const release = () => lease.abort();
        holders.set(group, lease);
        setTimeout(() => holder?.abort(), below(1_000));
        ended.addEventListener("abort", release);
        const save = (position) => request("kafka commit", () => void positions.set(group, position));
        await work({ position: positions.get(group), save, signal: lease.signal }).finally(release);
        ended.removeEventListener("abort", release);
      }
    }

    return {
      close: async () => {},
      lead: (role, work, signal) => hold(role, signal, work),

      publish: async (topic, messages) => {
        if (messages.length === 0) return;
        await request("kafka publish", () => {
          this.topics[topic].push(...messages, ...(chance(0.05) ? messages : []));
          news.emit(topic);
        });
      },

      consume: (topic, handle, signal) =>
        hold(topic, signal, async (lease) => {
          const messages = this.topics[topic];
          for (let next = Number(lease.position ?? 0); !lease.signal.aborted; ) {
            if (next === messages.length) await once(news, topic, lease).catch(() => {});
            const fetching = () =>
              messages.slice(next).map((message, index) => ({ ...message, id: String(next + index) }));
            const batch = await request("kafka fetch", fetching);
            if (batch.length === 0) continue;
            const finished = await handle(batch);
            next += finished;
            await (finished > 0 ? lease.save(String(next)) : sleep(2_000));
          }
        }),
    };
  }
}
