import { z } from "zod";
import { hash, name, revision, spaceName, text } from "./fields.ts";
import { limits } from "./limits.ts";
import { type Content, cause, type Origin, origin, sealedContent } from "./memory.ts";
import { instant } from "./time.ts";

// This file is the stored format. docs/contributing/format.md describes it and golden files pin it.

/** Of the events that are written. A space that began in an earlier format goes on in this one. */
export const EVENT_FORMAT = 2;
const format = z.literal([1, EVENT_FORMAT]);

/** Where an event leaves one memory. It is complete in itself, so replay needs no key name and no earlier event. */
export const standing = z.strictObject({
  id: name,
  version: z.int().min(1),
  validFrom: instant,
  validTo: instant.optional(),
  expiresAt: instant.optional(),
  forgotten: z.literal(true).optional(),
  causes: z.array(cause).optional().describe("Why it is forgotten, unless that is only for its own sake."),
  supersededBy: name.optional(),
});
export type Standing = z.output<typeof standing>;

/** The event's own memory first, then those that change with it: superseded by it, or forgotten or reinstated with it. */
const standings = z.tuple([standing], standing);

/** What a traced read was asked. Passing it to the same operation repeats the answer. */
export const trace = z.strictObject({
  operation: z.enum(["recall", "context"]),
  spaces: z.array(name),
  query: text(limits.queryLength)
    .optional()
    .describe("Only in the first of the read's spaces, as are its other options."),
  sealedRequest: z.base64url().optional().describe("For a read of several spaces: its query and options, encrypted."),
  share: z.base64url().optional().describe("In each of the other spaces: one part of the key to `sealedRequest`."),
  requestId: name.optional().describe("The caller's own id for the request that the read served."),
  options: z.record(z.string(), z.unknown()).describe("Its `asOf` is the snapshot that the read used."),
  ranking: z
    .int()
    .min(1)
    .optional()
    .describe("The version of the ranking that answered. A trace without one is of version 1."),
  scores: z.array(z.number()).optional(),
  lacked: z
    .array(z.string())
    .describe("What the answer lacked. If anything, a repeat may be better than the original."),
});
export type Trace = z.output<typeof trace>;

/** What was decided, less the content. */
export type EventData = Without<z.output<typeof anyType>, keyof typeof opened>;
type Without<Union, Field extends PropertyKey> = Union extends unknown ? Omit<Union, Field> : never;

/** What `decide` returns, before it has a place in the log. */
export interface Decision {
  data: EventData;
  content?: Content;
  trace?: Trace;
  /** Of what an erasure takes, still plain. */
  fingerprints?: string[];
  /** Recorded before it: the other memories that it gives content, such as a turn that it shortens. */
  companions?: Decision[];
  /** Set if the command's reason, which may repeat what is taken, must not be kept with this memory. */
  unexplained?: true;
  /** Recorded in place of the command's. */
  reason?: string;
}

const payload = z.strictObject({
  salt: z.string().regex(/^[\w-]{22}$/),
  content: sealedContent.optional(),
  fingerprints: z
    .array(z.string())
    .optional()
    .describe("Hashes by which what was erased is known if it is sent again."),
  trace: trace.optional(),
  reason: text(limits.noteLength).optional(),
  request: hash.optional().describe("A hash of the request, which tells a retry from a reused idempotency key."),
});
export type Payload = z.output<typeof payload>;

const envelope = z.strictObject({
  format,
  space: spaceName,
  stream: name.optional().describe("The id under which the space is stored, unless that is its name."),
  revision,
  commit: revision.describe("The revision of the last event of the same command."),
  recordedAt: instant,
  clockAt: instant.optional().describe("The writer's clock, if an earlier event was recorded far ahead of it."),
  actor: name.optional(),
  names: z.base64url().optional().describe("The actor and the session, encrypted until the space is erased."),
  idempotency: hash.optional(),
  digest: hash,
  previous: hash,
  hash,
});

/** The part of an event that is hashed, and that outlives erasure. */
export type ClearEvent = EventData & z.output<typeof envelope>;

const opened = { ...envelope.shape, payload: payload.nullable().describe("Null once erased.") };

const place = revision.optional().describe("For the copy of a turn: the revision that first remembered that turn.");
const alongside = {
  forgotten: z.array(name).optional().describe("The memories that may have the erased words, and so were forgotten."),
  shortened: z.array(name).optional().describe("The turns that lost a passage, by the ids that they have now."),
};

const answer = z
  .strictObject({ revision, at: instant, scores: z.array(z.number()).optional(), turn: name.optional() })
  .optional()
  .describe("A traced read's point, its scores, and the one of its `ids` that asked. They outlive its query.");

export type TracedAnswer = NonNullable<z.output<typeof answer>>;

// `id` names the content key that seals the payload: a memory's, or one of the event's own where no memory fits.
const anyType = z.discriminatedUnion("type", [
  z.strictObject({ type: z.enum(["remembered", "revised"]), id: name, ...origin.shape, place, standings, ...opened }),
  z.strictObject({ type: z.enum(["forgotten", "reinstated"]), id: name, standings, ...opened }),
  z.strictObject({ type: z.literal("confirmed"), id: name, version: z.int().min(1), ...opened }),
  z.strictObject({ type: z.literal("erased"), id: name, ids: z.array(name), ...alongside, ...opened }),
  z.strictObject({ type: z.literal("lost"), id: name, ids: z.array(name), ...opened }),
  z.strictObject({ type: z.literal("cleared"), id: name, count: z.int().min(0), ...opened }),
  z.strictObject({ type: z.literal("recalled"), id: name, ids: z.array(name), answer, ...opened }),
  z.strictObject({ type: z.literal("used"), id: name, ids: z.array(name), trace: name.optional(), ...opened }),
]);

export const eventType = z.enum(
  anyType.options.flatMap(({ shape: { type } }) => (type instanceof z.ZodEnum ? type.options : type.value)),
);
const TYPES = new Set<unknown>(eventType.options);

export function isKnownEvent(event: { format?: unknown; type?: unknown }): boolean {
  return format.values.has(event.format as 1) && TYPES.has(event.type);
}

/** Whether an event is the last that its stream can have. In format 1, a space went on after it was erased. */
export function endsStream({ format, type }: Pick<ClearEvent, "format" | "type">): boolean {
  return type === "cleared" && format > 1;
}

/** An event as feeds and archives show it. */
export const event = anyType
  .refine((it) => !it.payload || Boolean(effectsOf(it).origin) === (it.payload.content !== undefined), {
    path: ["payload", "content"],
    error: "belongs in remembered and revised events, and in no others",
  })
  .refine((it) => (effectsOf(it).standings?.[0] ?? it).id === it.id, {
    path: ["standings"],
    error: "must start with the event's own memory",
  });
export type MemoryEvent = z.output<typeof event>;

/** What an event does, in the terms that its readers care about. */
export interface Effects {
  standings?: Standing[];
  /** Set if it gives its own memory new content. */
  origin?: Origin & { place?: number };
  /** Set if it comes after its memory's first event, whose content key it shares. */
  reusesKey?: true;
  erased?: string[] | "all";
  /** The memories that it notes as retrieved or used. Its payload is erased with any one of them. */
  audited?: string[];
}

export function effectsOf(data: EventData): Effects {
  switch (data.type) {
    case "remembered":
      return { standings: data.standings, origin: data };
    case "revised":
      return { standings: data.standings, origin: data, reusesKey: true };
    case "forgotten":
    case "reinstated":
      return { standings: data.standings, reusesKey: true };
    case "confirmed":
      return { reusesKey: true };
    case "erased":
    case "lost":
      return { erased: data.ids };
    case "cleared":
      return { erased: "all" };
    case "recalled":
    case "used":
      return { audited: data.ids };
  }
}

/** The memories that an event shows to be erased: by saying so, or by having lost its own content. */
export function purgedBy(event: MemoryEvent): Effects["erased"] {
  const { erased, audited } = effectsOf(event);
  return erased ?? (event.payload === null && !audited ? [event.id] : undefined);
}

export function erasedCount(data: EventData): number {
  return data.type === "cleared" ? data.count : (effectsOf(data).erased?.length ?? 0);
}
