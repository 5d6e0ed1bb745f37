import { z } from "zod";
import { fraction, listOf, name, revision, text } from "./fields.ts";
import { json, jsonObject } from "./json.ts";
import { limits } from "./limits.ts";
import { instant, time } from "./time.ts";

export const kind = z
  .enum(["semantic", "episodic", "procedural", "knowledge", "state"])
  .describe(
    "`semantic` is a fact (the default), `episodic` an event, `procedural` a how-to and `knowledge` a document. `state` is never recalled.",
  );
export type Kind = z.output<typeof kind>;

export const ids = listOf(name, limits.batch);

/** What a caller gives a memory to hold. */
export const content = z.strictObject({
  text: text(limits.textLength),
  kind,
  key: name.optional().describe("A name, such as `employer`, that has one current memory at a time."),
  value: json.optional().describe("A JSON value to store with the text, or instead of it."),
  relation: z
    .strictObject({ subject: name, predicate: name, object: name })
    .optional()
    .describe('A link between two entities: `{"subject":…,"predicate":…,"object":…}`.'),
  speaker: name.optional().describe("Who said it."),
  role: name.optional().describe("The speaker's role, such as user or assistant."),
  tags: listOf(name, limits.tags).optional().describe("Labels that reads can filter by."),
  metadata: jsonObject.optional().describe("Any JSON object, which reads can filter by."),
  importance: fraction.optional().describe("A more important memory ranks higher. The default is 0.5."),
  confidence: fraction.optional().describe("How sure you are that it is true."),
  pinned: z.boolean().optional().describe("Put it first in the profile, and exempt it from retention rules."),
  source: z
    .strictObject({
      reference: text(limits.noteLength).optional(),
      trust: z.enum(["trusted", "untrusted"]).optional(),
      fingerprint: name.optional().describe("Set by an import or by `observe`, to recognise the item again."),
      resumes: name.optional().describe("Set on the copy of a memory that holds again after an interruption: its id."),
    })
    .optional()
    .describe('Where it came from: `{"reference":…,"trust":"trusted" or "untrusted"}`.'),
});

/** Why something is forgotten: the id of the memory that it went with, or that of a request, an erasure or a rejected fact. */
export const cause = z.strictObject({
  id: name,
  by: z.enum(["request", "erasure", "rejection"]).optional(),
  alone: z.literal(true).optional().describe("A turn was only taken out of its chat, so its words may be said again."),
});
export type Cause = z.output<typeof cause>;

const range = z.strictObject({ start: z.int().min(0), end: z.int().min(0) });
const cut = range.extend({ cause: cause.optional().describe("Absent if the passage is erased.") });
export type Cut = z.output<typeof cut>;

/** What a later import needs to know of an imported memory. 9fdb9eb and earlier releases kept none of it. */
const provenance = z
  .strictObject({
    files: z.array(z.string()).describe("The paths of the files that have it, and those that they had before."),
    folder: z.string().describe("The folder that was imported, or that the file lay in."),
    series: name.describe("Shared by the imports of a source, for as long as each continues the last."),
    block: name.describe("Which paragraph of a note it is, whatever the note is called."),
    wording: name.describe("What a paragraph or a row said by itself, whatever stands around it."),
    owner: z.strictObject({ kind: name, id: z.string() }).describe("Whose the source said that it is."),
    withheld: z.literal(true).describe("It was imported though the source marked it as not to be remembered."),
  })
  .partial();
export type Provenance = z.output<typeof provenance>;

/** The part of a memory that is sealed in the log, and gone once it is erased. Reads do not show the fields added here. */
export const sealedContent = content.extend({
  passages: z
    .array(range.extend({ turn: name }))
    .optional()
    .describe("The passages that a fact rests on."),
  uncut: content
    .pick({ metadata: true, value: true })
    .extend({ text: z.string().max(limits.textLength), cuts: z.array(cut) })
    .optional()
    .describe("For a turn that has lost passages: what it held, less what is erased, and where those passages lie."),
  replaces: z.array(name).optional().describe("The ids that a turn had before passages of it were erased."),
  imported: provenance.optional(),
});
export type Content = z.output<typeof sealedContent>;

/** Where a memory came from. It stays clear in the log, since erasure follows it. */
export const origin = z.strictObject({
  session: name.optional().describe("The session it comes from."),
  // Unbounded, since each correction may add a list's worth.
  derivedFrom: z.array(name).optional(),
});
export type Origin = z.output<typeof origin>;

const validity = z.strictObject({
  validFrom: time.optional().describe("When it became true. The default is when it is recorded."),
  validTo: time.optional().describe("When it stopped being true."),
  expiresAt: time.optional().describe("When reads stop returning it."),
});

/** A memory as `remember` takes it. */
export const draft = content
  .partial({ kind: true })
  .extend({
    text: content.shape.text.optional().describe("What it says. The default is made from `value` or `relation`."),
    session: origin.shape.session,
    derivedFrom: ids.optional().describe("The memories this one was made from. It is forgotten and erased with them."),
    quote: text(limits.textLength)
      .optional()
      .describe(
        "The words in `derivedFrom` that it rests on. Forgetting or erasing it then takes only those from a turn.",
      ),
    ...validity.shape,
    supersedes: ids.optional().describe("The memories that this one replaces."),
  })
  .refine(({ text, value, relation }) => [text, value, relation].some((given) => given !== undefined), {
    path: ["text"],
    error: "is required, unless there is a value or a relation",
  });
export type Draft = z.output<typeof draft>;
export type MemoryInput = z.input<typeof draft>;

/** A correction. Each field given replaces the old one whole, and `null` removes it (`value` becomes `null`). */
export const patch = z
  .strictObject({
    text: content.shape.text,
    kind,
    value: json,
    relation: content.shape.relation.nullable(),
    speaker: name.nullable(),
    role: name.nullable(),
    tags: content.shape.tags.nullable(),
    metadata: jsonObject.nullable(),
    importance: fraction.nullable(),
    confidence: fraction.nullable(),
    pinned: z.boolean().nullable(),
    source: content.shape.source.nullable(),
    validFrom: time,
    validTo: time.nullable(),
    expiresAt: time.nullable(),
    derivedFrom: ids.describe("Added to the memory's existing sources, which cannot be removed."),
    key: z.never("cannot be revised; remember it under the new key, with `supersedes`"),
  })
  .partial()
  .refine((given) => Object.values(given).some((field) => field !== undefined), "must change at least one field");
export type Patch = z.output<typeof patch>;
export type PatchInput = z.input<typeof patch>;

/** A memory as reads return it. */
export const memory = content.extend({
  ...origin.shape,
  id: z.string(),
  space: z.string(),
  version: z.int(),
  status: z.enum(["active", "superseded", "forgotten"]),
  validFrom: instant,
  validTo: instant.optional(),
  expiresAt: instant.optional(),
  supersededBy: z.string().optional(),
  recordedAt: instant.describe("When this version was recorded."),
  revision: revision.describe("The event that made this version."),
});
export type Memory = z.output<typeof memory>;

/** Whether a memory shows at some moment and, if it does not, why. */
export const memoryState = z.enum(["current", "future", "ended", "superseded", "expired", "forgotten"]);
export type MemoryState = z.output<typeof memoryState>;

/** A tool's words are, even where they were stored without saying so. */
export function isUntrusted({ role, source }: Pick<Content, "role" | "source">): boolean {
  return source?.trust ? source.trust === "untrusted" : isToolRole(role);
}

/** Unless it says otherwise, content is untrusted if a tool returned it, or if any of its sources is. */
export function withTrust<T extends Pick<Content, "role" | "source">>(content: T, sources: Content[] = []): T {
  const untrusted = !content.source?.trust && [content, ...sources].some(isUntrusted);
  return untrusted ? { ...content, source: { ...content.source, trust: "untrusted" } } : content;
}

export function isAssistantRole(role = ""): boolean {
  return /^(assistant|ai|model)$/i.test(role);
}

export function isToolRole(role = ""): boolean {
  return /^(tool|function|ipython)$/i.test(role);
}

/** Whether a turn is the assistant's or a tool's. */
export function isAnswerRole(role = ""): boolean {
  return isAssistantRole(role) || isToolRole(role);
}

/** Whether a role is that of a program's prompt, which is no part of a conversation. */
export function isPromptRole(role = ""): boolean {
  return /^(system|developer)$/i.test(role);
}

export function isPrompt({ kind, role }: Pick<Content, "kind" | "role">): boolean {
  return kind === "episodic" && isPromptRole(role);
}

const SUMMARY = "summary:";

/** The key under which a session's summary is kept. */
export function summaryKey(session: string): string {
  return (SUMMARY + session).slice(0, limits.nameLength).toWellFormed();
}

/** Whether it is a standing fact or procedure, as opposed to a turn, a document, a summary or a checkpoint. */
export function isFact({ kind, key }: Pick<Content, "kind" | "key">): boolean {
  return (kind === "semantic" || kind === "procedural") && !isSummaryKey(key);
}

export function isSummaryKey(key = ""): boolean {
  return key.startsWith(SUMMARY);
}

/** State is never searched, so its text need only show people how its value starts. */
const STATE_TEXT_LENGTH = 500;

/** The text of a memory that was given none. */
export function describe({ kind, key, value, relation }: Partial<Content>): string {
  if (relation) return `${relation.subject} ${relation.predicate.replaceAll("_", " ")} ${relation.object}`;
  const shown = typeof value === "string" && value.trim() !== "" ? value.trim() : JSON.stringify(value);
  const length = kind === "state" ? STATE_TEXT_LENGTH : limits.textLength;
  return (key === undefined ? shown : `${key}: ${shown}`).slice(0, length).toWellFormed();
}

/** An id is unique only within its space. */
export function isSameMemory(a: Memory, b: Memory): boolean {
  return a.id === b.id && a.space === b.space;
}
