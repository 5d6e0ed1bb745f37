import { z } from "zod";
import { listOf, name, spaceName } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { point } from "../model/time.ts";
import { filter, statusFilter } from "../recall/filter.ts";
import { damaged, moment, scope, validAt } from "./declaration.ts";

// The options and results of export, backup and import.

const passphrase = z.string().min(1, "must not be empty").max(limits.nameLength).optional();
const ageKeys = listOf(z.string().trim(), limits.tags).optional();

const envelope = z.strictObject({
  gzip: z.boolean().default(false).describe("Compress it with gzip."),
  passphrase: passphrase.describe("Encrypt it with this passphrase, in the age format."),
  recipients: ageKeys.describe("Encrypt it in the age format, to these public keys."),
  encrypt: z.boolean().optional().describe("True insists on encryption, and false asks for plain text."),
});
export type Envelope = z.output<typeof envelope>;

function checkLock({ passphrase, recipients, encrypt }: Envelope, context: z.RefinementCtx): void {
  const refuse = (field: string, message: string): void => context.addIssue({ code: "custom", path: [field], message });
  if (passphrase !== undefined && recipients?.length) refuse("recipients", "cannot be used with a passphrase");
  if (encrypt === false && isEncrypted({ passphrase, recipients })) {
    refuse("encrypt", "cannot be false with a passphrase or recipients");
  }
}

export function isEncrypted({ passphrase, recipients = [] }: Pick<Envelope, "passphrase" | "recipients">): boolean {
  return passphrase !== undefined || recipients.length > 0;
}

export const backupInput = envelope
  .extend({ gzip: z.boolean().default(true).describe("Compress it with gzip.") })
  .superRefine(checkLock);
export type BackupOptions = z.input<typeof backupInput>;

export const backup = z.object({
  file: z.string().optional().describe("The new archive. Absent if nothing was new."),
  events: z.int(),
  replaced: z.array(z.string()).optional().describe("The earlier archives that were rewritten without erased content."),
});
export type Backup = z.output<typeof backup>;

/** The options that each format takes, beyond those that all do. */
const SNAPSHOT = ["validAt", "kind", "session", "status"];
const TAKES = {
  archive: ["since"],
  json: [...SNAPSHOT, "vectors"],
  csv: [...SNAPSHOT, "vectors"],
  avro: [...SNAPSHOT, "vectors"],
  markdown: SNAPSHOT,
  openai: ["session"],
  langchain: ["session"],
  llamaindex: ["session"],
};

export const exportInput = envelope
  .extend({
    space: spaceName.optional().describe("Only this space."),
    prefix: scope.shape.prefix,
    format: z
      .enum(Object.keys(TAKES) as [keyof typeof TAKES])
      .default("archive")
      .describe("An `archive` is the whole log, and the last three are chat histories."),
    ...moment,
    since: point.optional().describe("For an archive: only the events after this revision or time."),
    validAt,
    kind: filter.shape.kind,
    session: filter.shape.session,
    status: statusFilter,
    vectors: z.boolean().optional().describe("Include each memory's embedding, and the model's name."),
  })
  .superRefine(checkLock)
  .superRefine((request, context) => {
    const refuse = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [field], message });
    const takes: string[] = TAKES[request.format] ?? [];
    for (const field of ["since", "validAt", "kind", "session", "status", "vectors"] as const) {
      if ((request[field] ?? false) !== false && !takes.includes(field)) {
        refuse(field, `does not apply to the format ${request.format}`);
      }
    }
    if (request.space !== undefined) {
      if (request.prefix !== undefined) refuse("prefix", "cannot be used with a space");
      return;
    }
    if (takes[0] === "session" && request.prefix === undefined) {
      refuse("space", "a chat history needs exactly one space, or a prefix");
    }
    for (const field of ["asOf", "since"] as const) {
      if (typeof (request[field] ?? "") !== "string") {
        refuse(
          field,
          "a revision needs exactly one space, since each space has its own revisions; name one, or give a time",
        );
      }
    }
  });
export type ExportOptions = z.input<typeof exportInput>;
export type ExportRequest = z.output<typeof exportInput>;

export const keysInput = z.strictObject({
  passphrase: passphrase.describe("The passphrase of a file that is encrypted in the age format."),
  identities: ageKeys.describe("The secret keys for a file that is encrypted in the age format."),
});
export type Keys = z.output<typeof keysInput>;

export const attestationInput = z.strictObject({
  attestation: z
    .string()
    .optional()
    .describe("The text of an earlier attestation. The log must still contain everything that it signed."),
  publicKey: z.string().optional().describe("The Ed25519 public key of the attestation's signer, in PEM."),
});

/** Text that one of the platform's constructors accepts. */
function knownTo(construct: (text: string) => unknown, error: string): z.ZodOptional<z.ZodString> {
  const accepts = (text: string): boolean => {
    try {
      return Boolean(construct(text));
    } catch {
      return false;
    }
  };
  return z.string().refine(accepts, error).optional();
}

export const importInput = keysInput.extend({
  space: spaceName.optional().describe("The space to import into. An archive must contain only this space."),
  name: name
    .optional()
    .describe("The source's name, by which a later import updates this one. The default is its path."),
  missing: z
    .enum(["forget", "keep"])
    .optional()
    .describe(
      "What to do with what is gone from the source. The default forgets it, unless the source looks incomplete.",
    ),
  dryRun: z.boolean().default(false).describe("Report what would be imported, and write nothing."),
  includeWithheld: z
    .boolean()
    .default(false)
    .describe(
      "Also import what the source marks as not to be remembered, such as temporary chats and `paused` or `archived` rows, but not what it marks as `deleted`.",
    ),
  dateOrder: z.enum(["dmy", "mdy"]).optional().describe("How to read a date such as 03/04/2025."),
  timeZone: knownTo(
    (timeZone) => new Intl.DateTimeFormat("en", { timeZone }),
    "must be a zone such as UTC or Europe/Paris",
  ).describe("The zone of times that have none, such as UTC or Europe/Paris."),
  encoding: knownTo((label) => new TextDecoder(label), "must be an encoding such as windows-1252").describe(
    "The encoding of text that is not UTF-8, such as windows-1252.",
  ),
  maxExpandedMb: z
    .number()
    .positive()
    .default(limits.expandedMb)
    .describe("The maximum unpacked size of ZIP and gzip data, in MB."),
});
export type ImportOptions = z.input<typeof importInput>;
export type ImportRequest = z.output<typeof importInput>;

const reason = z.object({
  why: z.string(),
  count: z.int(),
  first: z.string().describe("Where the first skipped item is in the source."),
});
export const imported = z.object({
  formats: z.array(z.string()),
  spaces: z.int(),
  imported: z.int().describe("How many were imported: events for an archive, memories for other formats."),
  replaced: z.int().optional().describe("How many of those took the place of a memory that was edited at the source."),
  renamed: z.int().optional().describe("How many memories from an earlier import took their note's new name."),
  revised: z.int().optional().describe("How many memories from an earlier import were corrected."),
  forgotten: z
    .int()
    .optional()
    .describe(
      "How many were forgotten: as gone from the source, as marked there, as misread, or at the user's request.",
    ),
  restored: z.int().optional().describe("How many that an import had forgotten are back in the source, and so here."),
  kept: z.int().optional().describe("How many stay as they were changed here, though the source has changed too."),
  skipped: z.int(),
  reasons: z.array(reason),
  warnings: z.array(z.string()),
  redacted: z.array(z.string()).describe("The kinds of secret that were redacted."),
  dryRun: z.boolean(),
  damaged,
});
export type Imported = z.output<typeof imported>;
