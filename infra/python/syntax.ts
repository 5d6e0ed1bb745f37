// How Python spells names, types and lists.

export interface Field {
  name: string;
  type: string;
  required: boolean;
}

const WIDTH = 120;

export const isReserved = (name: string): boolean => /^(as|class|for|from|global|import|in|is|not|with)$/.test(name);
export const capital = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);
export const snakeCase = (name: string): string =>
  isReserved(name) ? `${name}_` : name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
export const literal = (value: unknown): string =>
  typeof value === "boolean" ? capital(`${value}`) : JSON.stringify(value);
export const optional = (type: string): string => (/^Any$|\| None$/.test(type) ? type : `${type} | None`);

/** A list in brackets, on as few lines as fit. */
export function bracketed(open: string, items: string[], close: string, indent = ""): string {
  const fits = (text: string): boolean => text.split("\n").every(({ length }) => length <= WIDTH);
  const broken = (separator: string): string =>
    `${indent}${open}\n${indent}    ${items.join(separator)}\n${indent}${close}`;
  return [indent + open + items.join(", ") + close, broken(", ")].find(fits) ?? broken(`,\n${indent}    `);
}

export function typedDict(name: string, fields: Field[], bases: string[]): string {
  const total = fields.length === 0 || fields.some((it) => it.required);
  const typeOf = ({ type, required }: Field): string => (required || !total ? type : `NotRequired[${type}]`);
  const totality = total ? "" : ", total=False";
  const entries = fields.map((it) => `"${it.name}": ${typeOf(it)}`);
  const call = bracketed(`${name} = TypedDict("${name}", {`, entries, `}${totality})`);
  const isSmallPart = name.startsWith("_") && bases.length === 0 && !call.includes("\n");
  // A class cannot have a field whose name is a reserved word.
  if (isSmallPart || fields.some((it) => isReserved(it.name))) return call;
  const body = fields.map((it) => `${it.name}: ${typeOf(it)}`).join("\n    ") || "pass";
  return `class ${name}(${bases.join(", ") || "TypedDict"}${totality}):\n    ${body}`;
}
