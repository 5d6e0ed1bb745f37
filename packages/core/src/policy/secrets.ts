import { AnnalistError } from "../model/errors.ts";
import { isPlainObject } from "../model/json.ts";

export interface Secret {
  /** Such as "GitHub token". */
  kind: string;
  start: number;
  end: number;
}

export interface Secrets {
  find(text: string): Secret[];
  /** Whether to redact even where the default is to refuse. */
  redactAll: boolean;
}

export interface Screened<T> {
  value: T;
  /** The kinds of secret that were taken out, if any were. */
  redacted?: string[];
}

/** No longer than the shortest secret, so that redacting never takes a text past its limit. */
const MARK = "[REDACTED]";

/** Looks for secrets in every text within a value. A refusal names the field and the kind, and never the secret. */
export function screen<T>(
  secrets: Secrets | undefined,
  given: T,
  action: "refuse" | "redact",
  subject = "",
): Screened<T> {
  if (!secrets) return { value: given };
  const kinds = new Set<string>();

  const inText = (text: string, field: string, name = ""): string => {
    // Some secrets are known by what they are called.
    const lead = text.length > MARK.length && name ? `${name.slice(-40)}: ` : "";
    const found = secrets
      .find(lead + text)
      .map(({ kind, start, end }) => ({ kind, start: Math.max(start - lead.length, 0), end: end - lead.length }));
    let kept = "";
    let from = 0;
    for (const { kind, start, end } of found.filter(({ end }) => end > 0).sort((a, b) => a.start - b.start)) {
      if (action === "refuse" && !secrets.redactAll) {
        throw new AnnalistError(
          "refused",
          `${field}: holds a secret (${kind}); remove it, or store only a note of where to find it`,
        );
      }
      if (start >= from) {
        kept += text.slice(from, start) + MARK.slice(0, end - start);
        kinds.add(kind);
      }
      from = Math.max(from, end);
    }
    return kept + text.slice(from);
  };
  const within = (value: unknown, path: string, called?: string): unknown => {
    const under = (name: string | number): string => (path ? `${path}.${name}` : String(name));
    if (typeof value === "string") return inText(value, path, called);
    if (Array.isArray(value)) return value.map((item, index) => within(item, under(index)));
    if (!isPlainObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [inText(name, path), within(item, under(name), name)]),
    );
  };

  const value = within(given, subject) as T;
  return kinds.size > 0 ? { value, redacted: [...kinds] } : { value: given };
}
