export type Topic = "commands" | "outcomes" | "dead-letters" | "events";

/** What only one worker does at a time. */
export type LeaderRole = "relay" | "jobs";

export interface Message {
  key?: string;
  value: Uint8Array;
  headers?: Record<string, string>;
}

export interface Delivery extends Message {
  /** Names this message, and no other that the topic has held or will. */
  id: string;
}

/** Topics that keep the order of each key's messages. What runs until a signal may also end by throwing. */
export interface Bus {
  /** Resolves once the messages are durable. */
  publish(topic: Topic, messages: Message[]): Promise<void>;
  /**
   * Shares a topic with the others that consume it, from where they left off. `handle` says how many of the messages
   * it has finished with, and is given the rest again: after a pause if that is none, while the others go on.
   */
  consume(topic: Topic, handle: (messages: Delivery[]) => Promise<number>, signal: AbortSignal): Promise<void>;
  /** Stands for election to a role, and runs `work` for each lease that this process wins. Each starts from the last `save`. */
  lead(role: LeaderRole, work: (lease: Lease) => Promise<void>, signal: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

export interface Lease {
  position?: string;
  save(position: string): Promise<void>;
  signal: AbortSignal;
}
