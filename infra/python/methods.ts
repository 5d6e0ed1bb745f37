import { type Declaration, isWrite } from "@annalist/core";
import { bracketed, capital, type Field, optional, snakeCase } from "./syntax.ts";
import { type Shape, shapeOf, type Types } from "./types.ts";

// Turns a declaration into a Python method, which has no body: `_operation.py` sends its arguments.

interface Exception {
  /** The default is the required fields, in order. */
  positional?: string[];
  /** An object whose fields the method takes as arguments of its own. */
  spread?: string;
  /** The function of `_requests.py` that makes the request. The default is `read`, `write` or `job`. */
  request?: string;
  types?: Record<string, string>;
  returns?: string;
  /** The name of the type of its options. */
  optionsType?: string;
}

/** The methods that do not follow from their declarations alone, by their ids in the OpenAPI document. */
export const EXCEPTIONS: Record<string, Exception> = {
  remember: { positional: ["text"], spread: "memory", request: "remember" },
  rememberMany: { request: "remember_many", types: { memories: "Sequence[MemoryInput]" } },
  observe: {
    positional: ["session", "messages"],
    request: "observe",
    types: { messages: "Sequence[Message]", extract: "bool | ExtractOptions" },
  },
  extract: { optionsType: "ExtractionOptions" },
  revise: { spread: "patch", request: "revise" },
  forget: { positional: ["id"] },
  reinstate: { positional: ["id"] },
  reject: { positional: ["id"] },
  erase: { positional: ["ids"] },
  merge: { request: "merge" },
  get: { positional: ["id"], request: "read_memory", returns: "Memory | None" },
  loadCheckpoint: { request: "read_memory", returns: "Memory | None" },
  history: { positional: ["id"] },
  diff: { positional: ["from_", "to"] },
  context: { positional: ["query"] },
  recallStore: { positional: ["spaces", "query"] },
  contextStore: { positional: ["spaces", "query"] },
  eraseAllStore: { positional: [] },
  tracesStore: { positional: [] },
  retainStore: { request: "retain", types: { rules: "Sequence[RetentionRule]" } },
  createTokenStore: { request: "create_token", types: { expires: "Time" } },
  whoamiStore: { request: "whoami" },
};

/** A method with more keywords than this, besides a shared group, gets a type for its options. */
const LISTED_KEYWORDS = 2;

export function method(types: Types, id: string, { summary, input, output, job }: Declaration): string {
  const { positional, spread = "", request, types: given, returns, optionsType } = EXCEPTIONS[id] ?? {};
  const [name, shape] = [capital(id), shapeOf(input)];
  const fields = [
    ...types.argumentsOf(shape, name, { ids: "str | Sequence[str]", ...given }, [spread]),
    ...types.argumentsOf((shape.properties?.[spread] ?? {}) as Shape, name),
  ];
  const leading =
    positional?.flatMap((it) => fields.filter(({ name }) => name === it)) ?? fields.filter((it) => it.required);
  const options = fields.filter((it) => !leading.includes(it));
  let { base, rest } = types.split(options);
  if (rest.length > LISTED_KEYWORDS) [base, rest] = [types.define(optionsType ?? `${name}Options`, options), []];

  const parameters = [
    "self",
    // Python allows no required parameter after an optional one.
    ...leading.map((it) => parameter(leading[0]?.required ? it : { ...it, required: false })),
    ...(rest.length > 0 ? ["*", ...rest.map(parameter)] : []),
    ...(base ? [`**options: Unpack[${base}]`] : []),
  ];
  const result = returns ?? types.of(shapeOf(output), name);
  return [
    `    @operation(_requests.${request ?? (job ? "job" : isWrite(input) ? "write" : "read")})`,
    bracketed(`def ${snakeCase(id.replace(/Store$/, ""))}(`, parameters, `) -> ${result}:`, "    "),
    `        """${docstring(summary)}"""`,
  ].join("\n");
}

function parameter({ name, type, required }: Field): string {
  return required ? `${name}: ${type}` : `${name}: ${optional(type)} = None`;
}

/** A summary spells options as JavaScript does. */
function docstring(summary: string): string {
  const respelt = summary.replace(/(?<=`)[a-z]\w*(?=[`:])/g, snakeCase).replaceAll(": true`", "=True`");
  return respelt.replace(/[\\"]/g, "\\$&");
}
