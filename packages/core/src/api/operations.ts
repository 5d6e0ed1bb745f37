import { z } from "zod";
import type { MemoryEvent } from "../model/event.ts";
import { revision, text } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { eventFilter } from "../recall/event-filter.ts";
import { audit, storeAudit } from "./audit.ts";
import { chat } from "./chat.ts";
import { moment, scope, timeZone } from "./declaration.ts";
import { erasing, storeErasing } from "./erasure.ts";
import { indexing } from "./indexing.ts";
import { memories } from "./memories.ts";
import { recall, storeRecall } from "./recall.ts";
import { storeTokens } from "./tokens.ts";
import { storeUpkeep, upkeep } from "./upkeep.ts";

// Each feature declares its operations once. Every way into Annalist takes its checks and its types from them.

/** The operations on one space. */
export const operations = { ...memories, ...recall, ...chat, ...audit, ...erasing, ...upkeep };

/** The operations on a whole store. */
export const storeOperations = {
  ...storeRecall,
  ...storeAudit,
  ...storeErasing,
  ...storeUpkeep,
  ...indexing,
  ...storeTokens,
};

export const eventsInput = z
  .strictObject({
    after: revision.default(0).describe("Start after this revision."),
    follow: z.boolean().default(false).describe("Keep waiting for new events."),
    salvage: z.boolean().optional().describe("Give each event that is intact, even if the rest of its batch is not."),
    ...moment,
    signal: z.instanceof(AbortSignal).optional().describe("An `AbortSignal` that ends the feed."),
  })
  .refine(({ follow, asOf }) => !follow || asOf === undefined, { path: ["asOf"], error: "cannot be used with follow" });

export const storeEventsInput = eventFilter.extend({
  prefix: scope.shape.prefix,
  after: text(limits.positionLength).optional().describe("Start after the event with this `position`."),
  timeZone,
  follow: eventsInput.shape.follow,
  signal: eventsInput.shape.signal,
});

export type Operations = typeof operations;
export type StoreOperations = typeof storeOperations;

/** What a caller passes to an operation. */
export type Input<Name extends keyof Operations> = z.input<Operations[Name]["input"]>;
/** The same, once validated. */
export type Request<Name extends keyof Operations> = z.output<Operations[Name]["input"]>;
export type Output<Name extends keyof Operations> = z.output<Operations[Name]["output"]>;

export type StoreInput<Name extends keyof StoreOperations> = z.input<StoreOperations[Name]["input"]>;
export type StoreRequest<Name extends keyof StoreOperations> = z.output<StoreOperations[Name]["input"]>;
export type StoreOutput<Name extends keyof StoreOperations> = z.output<StoreOperations[Name]["output"]>;

export type EventsOptions = z.input<typeof eventsInput>;
export type StoreEventsOptions = z.input<typeof storeEventsInput>;

/** An event in a feed of many spaces. Its `position` is only for passing back as `after`, to the same store. */
export type StoreEvent = MemoryEvent & { position: string };
