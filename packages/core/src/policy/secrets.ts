import { AnnalistError } from "../model/errors.ts";
import { byteLength, isPlainObject } from "../model/json.ts";
import { limits } from "../model/limits.ts";

export interface Secret {
  /** Such as "GitHub token". */
  kind: string;
  start: number;
  end: number;
}

/** Where a text stands in JSON of the caller's own. */
export interface Place {
  parent: unknown[] | Record<string, unknown>;
  at: number | string;
  parentName?: string | undefined;
}

export interface Secrets {
  /** `name` is what the text is called, if it is the value of a field. */
  find(text: string, name?: string, place?: Place): Secret[];
  /** The secrets that a turn gives in answer to a question or, with none, that it would give if it had been asked for one. */
  findInAnswer?(answer: string, question?: string): Secret[];
  /** What earlier releases found. An import needs it to recognise what they imported. */
  findFormerly?: Secrets["find"];
  /** Whether to redact even where the default is to refuse. */
  redactAll: boolean;
}

export interface Screened<T> {
  value: T;
  /** The kinds of secret that were taken out, if any were. */
  redacted?: string[];
}

const MARK = "[REDACTED]";
const LENGTHS = [limits.nameLength, limits.noteLength, limits.queryLength, limits.textLength, limits.documentLength];
/** Taking a secret out can bring a name and a value together, so what is left is searched again. */
const PASSES = 4;
/** The fields that hold JSON of the caller's own, whose names are searched too. */
const FREE_FORM = new Set(["value", "metadata"]);
/** The fields that hold Annalist's own ids, times and choices, which an operator's pattern may match by chance. */
const STRUCTURAL = new Set(
  "kind kinds format trust fingerprint derivedFrom supersedes validFrom validTo expiresAt asOf validAt".split(" "),
);

/** Looks for secrets in every text within a value. A refusal names the field and the kind, and never the secret. */
export function screen<T>(
  secrets: Secrets | undefined,
  given: T,
  action: "refuse" | "redact",
  subject = "",
): Screened<T> {
  if (!secrets) return { value: given };
  const kinds = new Set<string>();

  const redactor =
    (mayGrow: boolean): Rewrite =>
    (original, field, name, place) => {
      let text = original;
      for (let pass = 0; pass < PASSES; pass++) {
        const found = merged(secrets.find(text, name, place).filter((secret) => !isRedacted(text, secret)));
        if (!found[0]) break;
        if (action === "refuse" && !secrets.redactAll) {
          const help = "remove it, or store only a note of where to find it";
          throw new AnnalistError("refused", `${field}: holds a secret (${found[0].kind}); ${help}`);
        }
        for (const { kind } of found) kinds.add(kind);
        const marked = replaced(text, found, () => MARK);
        const fits = mayGrow && !LENGTHS.some((limit) => original.length <= limit && marked.length > limit);
        text = fits ? marked : replaced(text, found, (length) => (length < MARK.length ? "*".repeat(length) : MARK));
      }
      return text;
    };

  const marked = rewritten(given, redactor(true), subject);
  if (kinds.size === 0) return { value: given };
  const isLarge = byteLength(marked) > limits.jsonBytes;
  return { value: (isLarge ? rewritten(given, redactor(false), subject) : marked) as T, redacted: [...kinds] };
}

type Rewrite = (text: string, field: string, name?: string, place?: Place) => string;

/**
 * A copy of a value with each text in it rewritten. In the caller's own JSON, which has a `place`, a whole number counts
 * as a text, since it may be a PIN. In a list it must be as long as a card's.
 */
function rewritten(value: unknown, rewrite: Rewrite, path: string, name?: string, place?: Place): unknown {
  const under = (part: string | number): string => (path ? `${path}.${part}` : String(part));
  if (typeof value === "string") return rewrite(value, path, name, place);
  if (place && Number.isInteger(value) && (!Array.isArray(place.parent) || Number(value) >= 1e12)) {
    const text = rewrite(String(value), path, name, place);
    return text === String(value) ? value : text;
  }
  if (Array.isArray(value)) {
    return value.map((item, at) => rewritten(item, rewrite, under(at), name, place && { parent: value, at }));
  }
  if (!isPlainObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([field, item]) => {
      if (!place && STRUCTURAL.has(field)) return [field, item];
      const kept = place ? rewrite(field, path) : field;
      const inner = place || FREE_FORM.has(field) ? { parent: value, at: field, parentName: name } : undefined;
      return [kept, rewritten(item, rewrite, under(kept), nameOf(field, value), inner)];
    }),
  );
}

/** In `{ key: "password", value }` and its like, the field beside a value says what it is called. */
function nameOf(field: string, { key, name, predicate }: Record<string, unknown>): string {
  const called = field === "value" ? (key ?? name) : field === "text" ? key : field === "object" && predicate;
  return typeof called === "string" ? called : field;
}

function isRedacted(text: string, { start, end }: Secret): boolean {
  const around = text.slice(Math.max(end - MARK.length, 0), start + MARK.length);
  return /^\**$/.test(text.slice(start, end)) || (end - start <= MARK.length && around.includes(MARK));
}

/** In order, with those that overlap made one. */
function merged(found: Secret[]): Secret[] {
  const apart: Secret[] = [];
  for (const secret of found.sort((a, b) => a.start - b.start)) {
    const last = apart.at(-1);
    if (last && secret.start < last.end) last.end = Math.max(last.end, secret.end);
    else apart.push({ ...secret });
  }
  return apart;
}

function replaced(text: string, found: Secret[], markFor: (length: number) => string): string {
  const parts = found.map(({ start, end }, index) => text.slice(found[index - 1]?.end, start) + markFor(end - start));
  return parts.join("") + text.slice(found.at(-1)?.end);
}
