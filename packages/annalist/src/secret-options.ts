import { findByFirstRules, findInAnswer, findSecrets } from "@annalist/adapters";
import {
  AnnalistError,
  isPlainObject,
  messageOf,
  name,
  parse,
  rulesFor,
  type Secret,
  type Secrets,
  type Spoken,
  screen,
} from "@annalist/core";
import { z } from "zod";
import { jsonIn, variable } from "./variables.ts";

type Action = "refuse" | "redact" | "allow";
/** A regular expression or its source, which `(?i)` at its start makes ignore case. `kind` names it in results and errors. */
type SecretPattern = RegExp | string | { kind: string; pattern: RegExp | string };
export type SecretsOption = Action | SecretPattern[] | { action?: Action; patterns?: SecretPattern[] };

const action = z.enum(["refuse", "redact", "allow"]);
const expression = z
  .union([z.instanceof(RegExp), z.string()], "must be a regular expression or its source")
  .transform((given, context) => {
    try {
      return compiled(given);
    } catch (error) {
      context.addIssue(messageOf(error));
      return z.NEVER;
    }
  })
  .refine((pattern) => "".search(pattern) < 0, "must not match an empty text");
const namedPattern = z.strictObject({ kind: name.default("custom pattern"), pattern: expression });
const patterns = z.array(z.preprocess((it) => (isPlainObject(it) ? it : { pattern: it }), namedPattern));
const settings = z.strictObject({ action: action.optional(), patterns: patterns.optional() });

/** `patternsInFile` reads the file of `ANNALIST_SECRET_PATTERNS`, which is not needed if the option has patterns. */
export function chooseSecrets(option: SecretsOption | undefined, patternsInFile: () => unknown): Secrets | undefined {
  const given = settingsIn(option);
  const chosen = given.action ?? variable("SECRETS", action.default("refuse"));
  const source = given.patterns ? "secrets" : "ANNALIST_SECRET_PATTERNS";
  const own = given.patterns ?? parse(patterns.default([]), patternsInFile(), source);
  if (chosen === "allow") {
    if (own.length === 0) return undefined;
    throw new AnnalistError("invalid", `${source}: patterns have no effect when secrets are allowed`);
  }
  const findOwn = (text: string): Secret[] =>
    own.flatMap(({ kind, pattern }) =>
      Array.from(text.matchAll(pattern), ({ 0: match, index }) => ({ kind, start: index, end: index + match.length })),
    );
  return {
    find: (text, field, place) => [...findOwn(text), ...findSecrets(text, field, place)],
    findInAnswer,
    findFormerly: findByFirstRules,
    redactAll: chosen === "redact",
  };
}

/** Gives a turn's text without its secrets, as a store that the variables set up would keep it. It adds to `kinds`. */
export function redactor(kinds = new Set<string>()): (turn: Spoken & { text: string }, before?: Spoken[]) => string {
  const secrets = chooseSecrets(undefined, () => jsonIn("SECRET_PATTERNS"));
  return (turn, before = []) => {
    const { value, redacted = [] } = screen(rulesFor(secrets, turn, before), { text: turn.text }, "redact");
    for (const kind of redacted) kinds.add(kind);
    return value.text;
  };
}

function settingsIn(option: SecretsOption = {}): z.output<typeof settings> {
  if (Array.isArray(option)) return { patterns: parse(patterns, option, "secrets") };
  if (option instanceof RegExp) throw new AnnalistError("invalid", "secrets: put the pattern in a list");
  return isPlainObject(option) ? parse(settings, option, "secrets") : { action: parse(action, option, "secrets") };
}

/** A global copy, so that every match is found and the caller's own `lastIndex` plays no part. */
function compiled(given: RegExp | string): RegExp {
  if (given instanceof RegExp) return new RegExp(given, `${given.flags.replace(/[gy]/g, "")}g`);
  return given.startsWith("(?i)") ? new RegExp(given.slice(4), "gi") : new RegExp(given, "g");
}
