import { kebab } from "@annalist/core";
import { InvalidArgumentError, Option } from "commander";
import { z } from "zod";

// Flags only turn text into values. The library validates those, and applies the defaults that the help names.

/**
 * Flags by their usage, with their help. The placeholder chooses the parser, and `<tag...>` may be repeated. A help that
 * ends in `(required)` makes its flag so.
 */
export type Flags = Record<string, string>;
export type Fields = Record<string, z.ZodType>;
type Schema = z.core.JSONSchema.JSONSchema;

/** A list is given by repeating its flag in the singular. */
const SINGULAR: Record<string, string> = { tags: "tag", recipients: "recipient", spaces: "space", prefixes: "prefix" };
/** Any other text is called by the last word of its flag. */
const PLACEHOLDERS = {
  id: ["derivedFrom", "supersedes", "memory", "trace"],
  name: ["actor", "speaker", "session", "encoding"],
  text: ["reason", "instructions", "contains"],
  space: ["prefix"],
  segments: ["suffix"],
};
/** The fields that many commands share, which follow a command's own in the help. */
const LAST = "asOf timeZone limit cursor actor reason idempotencyKey expectedRevision expectedVersion".split(" ");

/** The options for the flags that are written out, and for the fields that none of those stands for. */
export function optionsFor(fields: Fields, written: Flags): Option[] {
  const options = Object.entries(written).map(([usage, help]) => optionFor(usage, help));
  const { properties = {}, required = [] } = z.toJSONSchema(z.object(fields), { io: "input" });
  for (const [field, schema] of Object.entries(properties as Record<string, Schema>)) {
    if (options.some((option) => option.attributeName() === field)) continue;
    options.push(
      optionFor(...flagFor(field, schema, asHelp(schema.description ?? "", fields), required.includes(field))),
    );
  }
  return options.sort((a, b) => LAST.indexOf(a.attributeName()) - LAST.indexOf(b.attributeName()));
}

/** Words a schema's sentence as help, with a flag wherever it names one of the fields. */
export function asHelp(sentence: string, fields: Fields): string {
  return sentence
    .replace(/^./, (letter) => letter.toLowerCase())
    .replace(/\. The default is (.*)\.$/, " (default: $1)")
    .replace(/\.$/, "")
    .replace(/`(\w+): true`/g, "--$1")
    .replace(/`(.*?)`/g, (_, word: string) => (word in fields ? `--${kebab(word)}` : word));
}

export function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError("It must be JSON.");
  }
}

function number(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text))) throw new InvalidArgumentError("It must be a number.");
  return Number(text);
}

function flagFor(field: string, schema: Schema, help: string, required: boolean): [usage: string, help: string] {
  const forms = formsOf(schema);
  const name = SINGULAR[field] ?? kebab(field);
  if (forms.some((form) => form.type === "boolean")) {
    return schema.default ? [`--no-${name}`, `do not ${help}`] : [`--${name}`, help];
  }
  const choices = [...new Set(forms.flatMap((form) => form.enum ?? []))];
  const remarks = [
    ...(choices.every((choice) => help.includes(String(choice))) ? [] : [`choices: ${choices.join(", ")}`]),
    ...(schema.default === undefined ? [] : [`default: ${JSON.stringify(schema.default)}`]),
    ...(required ? ["required"] : []),
  ];
  const dots = forms.some((form) => form.type === "array") ? "..." : "";
  const named = Object.entries(PLACEHOLDERS).find(([, names]) => names.includes(field))?.[0];
  const value = placeholderOf(forms) ?? schema.const ?? named ?? name.split("-").at(-1);
  return [`--${name} <${value}${dots}>`, remarks.length > 0 ? `${help} (${remarks.join("; ")})` : help];
}

/** Each form that a value may take, and that the items of a list may. */
function formsOf(schema: Schema): Schema[] {
  return schema.anyOf?.flatMap(formsOf) ?? [schema, ...(schema.items ? formsOf(schema.items as Schema) : [])];
}

function placeholderOf(forms: Schema[]): string | undefined {
  const numeric = forms.find(({ type }) => type === "integer" || type === "number");
  if (forms.some(({ format }) => format === "date")) return numeric ? "revision|time" : "time";
  if (numeric) return numeric.maximum === 1 ? "0..1" : "n";
  return forms.some(({ type }) => type === "string") ? undefined : "json";
}

function optionFor(usage: string, help: string): Option {
  const repeats = usage.endsWith("...>");
  const text = repeats ? help.replace(/( \([^()]*\))?$/, "; repeat for more$1") : help;
  const option = new Option(usage.replace("...>", ">"), text).makeOptionMandatory(help.endsWith("required)"));
  if (/<(n|0\.\.1|seconds)>/.test(usage)) return option.argParser(number);
  if (usage.endsWith("<json>")) return option.argParser(json);
  if (!repeats) return option;
  const field = Object.keys(SINGULAR).find((plural) => SINGULAR[plural] === option.name()) ?? option.attributeName();
  option.attributeName = () => field;
  // The status `all` is not one of a list.
  return option.argParser((value, earlier: string | string[] = []) =>
    field === "status" && value === "all" ? value : [earlier, value].flat(),
  );
}
