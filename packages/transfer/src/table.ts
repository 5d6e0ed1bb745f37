import { AnnalistError, type Memory } from "@annalist/core";

// A memory as one flat row, for CSV and Avro.

export const SNAPSHOT = { annalist: "snapshot", version: 1 } as const;

export function newerSnapshot(version: unknown): AnnalistError {
  const help = `this release reads version ${SNAPSHOT.version}; upgrade Annalist`;
  return new AnnalistError("invalid", `the snapshot has format version ${JSON.stringify(version)}, and ${help}`);
}

export const FOR_READING = "<!-- An Annalist snapshot, for reading. -->";

export type Exported = Memory & { model?: string; vector?: number[]; forgottenPassages?: string[] };

const TEXTS = [
  "key",
  "value",
  "subject",
  "predicate",
  "object",
  "session",
  "speaker",
  "role",
  "metadata",
  "source",
  "trust",
  "validTo",
  "expiresAt",
  "model",
];
export type AvroType = string | AvroType[] | { type: "array"; items: AvroType };
interface AvroField {
  name: string;
  type: AvroType;
  default?: null;
}

const optional = (name: string, type: AvroType): AvroField => ({ name, type: ["null", type], default: null });

/** Only an export that asks for some statuses has the last two fields. */
export function fieldsOf(withStatus: boolean): AvroField[] {
  return [
    ...["space", "id", "kind", "text", "validFrom", "recordedAt"].map((name) => ({ name, type: "string" })),
    ...["revision", "version"].map((name) => ({ name, type: "long" })),
    ...TEXTS.map((name) => optional(name, "string")),
    ...["importance", "confidence"].map((name) => optional(name, "double")),
    optional("pinned", "boolean"),
    ...["tags", "derivedFrom"].map((name) => optional(name, { type: "array", items: "string" })),
    optional("vector", { type: "array", items: "float" }),
    ...(withStatus
      ? [{ name: "status", type: "string" }, optional("forgottenPassages", { type: "array", items: "string" })]
      : []),
  ];
}

/** `value` and `metadata` are JSON text. */
export function rowOf({ value, metadata, relation, source, ...rest }: Exported): Record<string, unknown> {
  const json = { value: JSON.stringify(value), metadata: JSON.stringify(metadata) };
  return { ...rest, ...relation, ...json, source: source?.reference, trust: source?.trust };
}

/** A cell that a spreadsheet would run, or one that looks like such a cell already escaped. */
const FORMULA = /^'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

export function escapeCell(text: string): string {
  return FORMULA.test(text) ? `'${text}` : text;
}

export function unescapeCell(text: string): string {
  return text.startsWith("'") && FORMULA.test(text) ? text.slice(1) : text;
}
