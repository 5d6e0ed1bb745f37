import { z } from "zod";
import { code, either, link } from "./markdown.ts";

// Puts schemas into words. A field is described where the page first has it, and only named after that.

type Schema = z.core.JSONSchema.JSONSchema;
interface Field {
  name: string;
  schema: Schema;
  isRequired: boolean;
}

export const schemaOf = (schema: z.ZodType): Schema => z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });

export function fieldsOf({ properties = {}, required = [] }: Schema): Field[] {
  return (Object.entries(properties) as [string, Schema][])
    .filter(([, schema]) => !schema.not)
    .map(([name, schema]) => ({ name, schema, isRequired: required.includes(name) }));
}

/** Each form that a value may take, and that the items of a list may. */
function formsOf(schema: Schema): Schema[] {
  return schema.anyOf?.flatMap(formsOf) ?? [schema, ...(schema.items ? formsOf(schema.items as Schema) : [])];
}

const choicesOf = (schema: Schema): unknown[] => [
  ...new Set(formsOf(schema).flatMap((form) => form.enum ?? (typeof form.const === "string" ? form.const : []))),
];

/** Fields with the same key mean the same. */
const keyOf = ({ name, schema }: Field): string =>
  JSON.stringify([name, schema.description, schema.default, choicesOf(schema)]);

/** A shape may have the name of an operation, whose anchor it must not take. */
export const headingOf = (shape: string): string => `Type ${shape}`;

export class Fields {
  /** The heading under which each field is described, by its key. */
  readonly #places = new Map<string, string>();
  /** The sets of choices that have been spelt out. */
  readonly #listed = new Set<string>();
  readonly #shapes: { name: string; fields: Field[] }[];

  constructor(shapes: Record<string, z.ZodType>) {
    this.#shapes = Object.entries(shapes)
      .map(([name, schema]) => ({ name, fields: fieldsOf(schemaOf(schema)) }))
      .sort((a, b) => b.fields.length - a.fields.length);
  }

  /** A list of options, with those that are described elsewhere at its end. `inFull` describes those again. */
  options(fields: Field[], heading: string, inFull = false): string {
    const shared = new Map<string, string[]>();
    const lines = fields.flatMap((field) => {
      const place = field.schema.description && this.#places.get(keyOf(field));
      if (place && !inFull) {
        shared.set(place, [...(shared.get(place) ?? []), code(field.name)]);
        return [];
      }
      const type = this.#typeOf(field.schema);
      if (!field.schema.description && !type) throw new Error(`${heading}: describe ${field.name}.`);
      this.#places.set(keyOf(field), place || heading);
      return [this.#line(field, "", type), ...this.described(field.schema, heading, `${field.name}.`)];
    });
    const named = [...shared].map(([place, names]) => link(names.join(", "), place));
    return [...lines, ...(named.length > 0 ? [`- ${named.join(", ")}`] : [])].join("\n");
  }

  /** A line for each of an object's own fields that has a description or choices, and that is not described yet. */
  described(schema: Schema, heading: string, path = ""): string[] {
    return this.#ownFields(schema, heading).flatMap((field) => {
      if (!field.schema.description) return this.#choices(field, heading, path);
      if (this.#places.has(keyOf(field))) return [];
      this.#places.set(keyOf(field), heading);
      return [this.#line(field, path), ...this.choices(field.schema, heading, `${path}${field.name}.`)];
    });
  }

  /** A line for each field at any depth that has choices, and that is not described yet. */
  choices(schema: Schema, heading: string, path = ""): string[] {
    return this.#ownFields(schema, heading).flatMap((field) => this.#choices(field, heading, path));
  }

  /** The names in an object or a list of them, as in `{ hits: Hit[], cursor? }`. Empty for any other value. */
  outline(schema: Schema, heading = ""): string {
    if (schema.anyOf) return either(schema.anyOf.map((form) => this.outline(form)).filter(Boolean));
    if (schema.items) return this.outline(schema.items as Schema).replace(/.+/, "$&[]");
    const { base, rest } = this.#split(schema, heading);
    if (rest.length === 0) return base ?? "";
    const names = rest.map(({ name, schema, isRequired }) => {
      const inner = this.outline(schema);
      return `${name}${isRequired ? "" : "?"}${inner && inner.replace("[]", "").toLowerCase() !== name ? `: ${inner}` : ""}`;
    });
    return `{ ${[...(base ? [`...${base}`] : []), ...names].join(", ")} }`;
  }

  #choices(field: Field, heading: string, path: string): string[] {
    const choices = choicesOf(field.schema).map(code);
    if (choices.length < 2) return this.choices(field.schema, heading, `${path}${field.name}.`);
    if (this.#listed.has(choices.join())) return [];
    this.#listed.add(choices.join());
    return [`- ${code(path + field.name)}: ${either(choices)}.`];
  }

  #ownFields(schema: Schema, heading: string): Field[] {
    return formsOf(schema).flatMap((form) => this.#split(form, heading).rest);
  }

  /** The largest named shape that an object has all of, and its other fields. A shape's own section spells it out. */
  #split(schema: Schema, heading: string): { base?: string; rest: Field[] } {
    const fields = fieldsOf(schema);
    const isIn = (list: Field[]) => (field: Field) => list.some((it) => it.name === field.name);
    const base = this.#shapes.find((it) => headingOf(it.name) !== heading && it.fields.every(isIn(fields)));
    return { base: base?.name, rest: fields.filter((field) => !isIn(base?.fields ?? [])(field)) };
  }

  #line({ name, schema }: Field, path: string, type?: string): string {
    const choices = choicesOf(schema).map(code);
    if (choices.length > 1) this.#listed.add(choices.join());
    const remarks = [
      choices.every((it) => schema.description?.includes(it)) ? type : either(choices),
      schema.default && `default ${code(schema.default)}`,
    ].filter(Boolean);
    const about = remarks.length > 0 ? ` (${remarks.join("; ")})` : "";
    return `- ${code(path + name)}${about}${schema.description ? `: ${schema.description}` : ""}`;
  }

  /** Nothing for text and numbers, whose descriptions tell them apart. */
  #typeOf(schema: Schema): string | undefined {
    const forms = formsOf(schema);
    if (forms.some(({ format }) => format === "date")) return forms.some((it) => it.properties) ? "point" : "time";
    if (forms.some(({ maximum }) => maximum === 1)) return "0 to 1";
    const outline = this.outline(schema);
    if (forms.some(({ type }) => type === "boolean")) return outline ? `boolean or ${code(outline)}` : "boolean";
    return outline ? code(outline) : schema.type === "array" ? "list" : undefined;
  }
}
