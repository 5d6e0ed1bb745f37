import * as core from "@annalist/core";
import { z } from "zod";
import * as shared from "../../packages/core/src/api/declaration.ts";
import { weightsFor } from "../../packages/core/src/recall/weights.ts";
import { documentedIn } from "./comments.ts";
import { Fields, fieldsOf, headingOf, schemaOf } from "./fields.ts";
import { code, link, paragraphs, table } from "./markdown.ts";
import { type Method, methodsById } from "./methods.ts";

/** The methods in the order of the page. A name alone is a space's. */
const SECTIONS = {
  "Chat and search": "observe context recall memory.context memory.recall profile related",
  Writing: "remember rememberMany addDocument revise forget reinstate reject merge saveCheckpoint",
  Reading: "get list inspect history diff snapshot activity loadCheckpoint sessions turns conversation lastEdit",
  Erasing: "erase eraseAll memory.eraseAll memory.mentions",
  Jobs: "extract compress consolidate memory.retain rollback",
  "Traced reads": "trace memory.traces memory.findTrace memory.explain markUsed usage",
  "The log": "events memory.events memory.project memory.news verify memory.verify memory.attest",
  Transfer: "memory.export memory.import memory.backup",
  "The store": "memory.spaces memory.status memory.catchUp memory.rebuild repair memory.restoreKeys memory.close",
  Tokens: "memory.createToken memory.listTokens memory.revokeToken memory.whoami",
};

const SHARED_OPTIONS = {
  "Write options": shared.writeOne.extend({ dryRun: shared.dryRun }),
  Time: z.object({ ...shared.moment, validAt: shared.validAt }),
  Filters: core.filter,
  Paging: z.object({ ...shared.paging, order: shared.order }),
  Scope: shared.scope,
};

const { hit, written, extraction, erasure, erasurePreview, status, verification } = core.results;
const SHAPES = {
  MemoryInput: core.draft,
  Memory: core.memory,
  MessageInput: core.message,
  Snapshot: core.snapshot,
  Written: written,
  Hit: hit,
  Degraded: shared.degraded.element,
  Damaged: shared.damaged.unwrap().element,
  Extraction: extraction,
  Preview: erasurePreview,
  Erasure: erasure,
  Verification: verification,
  Status: status,
  Token: core.storeOperations.listTokens.output.shape.tokens.element,
};

export async function operationBlocks(): Promise<Record<string, string>> {
  const fields = new Fields(SHAPES);
  // These come first, so that the operations refer to them.
  const options = Object.entries(SHARED_OPTIONS).map(([heading, schema]) =>
    paragraphs(`### ${heading}`, fields.options(fieldsOf(schemaOf(schema)), heading)),
  );
  const shapes = Object.entries(SHAPES).map(([name, shape]) => {
    const [heading, schema] = [headingOf(name), schemaOf(shape)];
    const lines = fields.described(schema, heading);
    const isListed = fieldsOf(schema).every((field) => lines.some((line) => line.startsWith(`- ${code(field.name)}`)));
    return paragraphs(`### ${heading}`, isListed ? "" : code(fields.outline(schema, heading)), lines.join("\n"));
  });

  const methods = await methodsById();
  const listed = Object.values(SECTIONS).join(" ").split(" ");
  const unlisted = [...methods.keys()].filter((id) => !listed.includes(id));
  if (unlisted.length > 0) throw new Error(`Give ${unlisted.join(", ")} a place in SECTIONS.`);
  const sections = Object.entries(SECTIONS).flatMap(([title, ids]) => [
    `## ${title}`,
    ...ids.split(" ").map((id) => {
      const method = methods.get(id) as Method;
      // A store's method has its bare name for a heading, unless a space's has taken that.
      return entry(method, methods.has(method.name) ? id : method.name, fields);
    }),
  ]);

  const weights: Record<string, number> = weightsFor();
  const signals = documentedIn("packages/core/src/recall/weights.ts", "WEIGHTS");
  return {
    operations: paragraphs(...sections),
    options: paragraphs(...options),
    signals: table(
      ["Signal", "Weight", "Favours"],
      signals.map(({ name, comment }) => [code(name), weights[name], comment]),
    ),
    shapes: paragraphs(...shapes),
  };
}

function entry(method: Method, heading: string, fields: Fields): string {
  const { id, name, parameters, summary, input, command, route, role, job } = method;
  const taken = fieldsOf(input ? schemaOf(input) : {});
  const isIn = (text: string, field: string): boolean => new RegExp(`\\b${field}\\b`).test(text);
  const required = taken.filter((it) => it.isRequired && !isIn(parameters.join(), it.name)).map((it) => it.name);
  const passed = parameters.join(", ").replace(/options$/, `{ ${[...required, "...options"].join(", ")} }`);
  const options = taken.filter((it) => it.schema.description || !isIn(passed, it.name));
  const ways = [
    command && `Command ${code(command)}.`,
    role && `Route ${code(route)}, role ${code(role)}.`,
    job && "A job.",
  ];
  return paragraphs(
    `### ${heading}`,
    `${code(`${id === name ? "space" : "memory"}.${name}(${passed})`)}: ${summary}`,
    fields.options(options, heading, id === "context"),
    result(method, heading, fields),
    ways.filter(Boolean).join(" "),
  );
}

/** A result's fields are named, and only those of the two main operations are described. */
function result({ id, output, returns }: Method, heading: string, fields: Fields): string {
  if (returns) return `Returns ${returns}.`;
  if (!output) return "";
  const schema = schemaOf(output);
  const outline = fields.outline(schema);
  const notes =
    id === "observe" || id === "context" ? fields.described(schema, heading) : fields.choices(schema, heading);
  return paragraphs(
    `Returns ${outline in SHAPES ? link(code(outline), headingOf(outline)) : code(outline)}.`,
    notes.join("\n"),
  );
}
