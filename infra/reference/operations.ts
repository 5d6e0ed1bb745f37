import * as core from "@annalist/core";
import { z } from "zod";
import * as shared from "../../packages/core/src/api/declaration.ts";
import { weightsFor } from "../../packages/core/src/recall/weights.ts";
import { commandLine } from "./command-line.ts";
import { documentedIn, type Member } from "./comments.ts";
import { Fields, fieldsOf, headingOf, schemaOf } from "./fields.ts";
import { code, link, paragraphs, table } from "./markdown.ts";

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

const EVENTS = "an async iterable of [events](../contributing/format.md#events)";
const ONE_MEMORY = "a [`Memory`](#type-memory) or `undefined`, and over HTTP `{ memory? }`";

/** What does not follow from a declaration. Most of these methods have none. */
const OTHERS: Record<string, Partial<core.Declaration> & { route?: string; returns?: string }> = {
  get: { returns: ONE_MEMORY },
  loadCheckpoint: { returns: ONE_MEMORY },
  events: { input: core.eventsInput, returns: EVENTS, role: "read", route: `GET ${core.pathOf("events", "{space}")}` },
  "memory.events": {
    input: core.storeEventsInput,
    returns: `${EVENTS}, each with a \`position\``,
    role: "read",
    route: `GET ${core.pathOf("events")}`,
  },
  "memory.project": { input: core.projectOptions },
  "memory.attest": { input: core.attestOptions, returns: "the attestation, as text" },
  "memory.export": {
    input: core.exportInput,
    returns: "a Node stream, or from the client an async iterable of bytes",
    role: "read",
    route: `GET ${core.pathOf("export")}`,
  },
  "memory.import": { input: core.importInput, output: core.results.imported, role: "admin", job: true },
  "memory.backup": { input: core.backupInput, output: core.backup },
  "memory.restoreKeys": { returns: "`{ restored }`" },
  "memory.whoami": { output: core.grant, role: "read", route: `GET ${core.pathOf("whoami")}` },
};

/** The parameters whose names would not tell a reader what to pass. */
const PARAMETERS: Record<string, string> = {
  conversation: "{ session, messages }",
  document: "{ name, text, format, tags, metadata, source }",
  proposal: "{ memories, keep, text }",
  subject: "id or { key }",
  points: "options",
};

/** The commands that are not named after their methods. */
const COMMANDS: Record<string, string> = {
  eraseAll: "erase --all",
  "memory.eraseAll": "erase --prefix",
  "memory.context": "context --also",
  "memory.recall": "recall --also",
  verify: "verify --space",
  "memory.createToken": "token create",
  "memory.listTokens": "token list",
  "memory.revokeToken": "token revoke",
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

  const [methods, commands] = [methodsById(), (await commandLine()).commands.map((it) => it.name())];
  const sections = Object.entries(SECTIONS).map(([title, ids]) => ({ title, ids: ids.split(" ") }));
  const unlisted = [...methods.keys()].filter((id) => !sections.some(({ ids }) => ids.includes(id)));
  if (unlisted.length > 0) throw new Error(`Give ${unlisted.join(", ")} a place in SECTIONS.`);

  function entry(id: string): string {
    const { name, comment, parameters } = methods.get(id) as Member;
    const isOfSpace = id === name;
    const heading = methods.has(name) ? id : name;
    const declared: Record<string, core.Declaration> = isOfSpace ? core.operations : core.storeOperations;
    const { summary = comment, input, output, returns, role, job, route } = { ...declared[name], ...OTHERS[id] };

    const taken = fieldsOf(input ? schemaOf(input) : {});
    const spelt = parameters.map((it) => PARAMETERS[it] ?? it);
    const isPassed = (field: string): boolean => new RegExp(`\\b${field}\\b`).test(spelt.join());
    const required = taken.filter((it) => it.isRequired && !isPassed(it.name)).map((it) => it.name);
    const call = `${name}(${spelt.join(", ").replace(/options$/, `{ ${[...required, "...options"].join(", ")} }`)})`;
    const explained = taken.filter(
      ({ name, schema }) => schema.description || (!isPassed(name) && !required.includes(name)),
    );

    const result = output && !returns ? schemaOf(output) : {};
    const outline = fields.outline(result);
    const command = COMMANDS[id] ?? commands.find((it) => it === core.kebab(name));
    const ways = [
      command && `Command ${code(command)}.`,
      role && `Route ${code(route ?? core.pathOf(name, isOfSpace ? "{space}" : undefined))}, role ${code(role)}.`,
      job && "A job.",
    ];
    return paragraphs(
      `### ${heading}`,
      `${code(`${isOfSpace ? "space" : "memory"}.${call}`)}: ${summary}`,
      fields.options(explained, heading, id === "context"),
      (returns || outline) &&
        `Returns ${returns ?? (outline in SHAPES ? link(code(outline), headingOf(outline)) : code(outline))}.`,
      (["observe", "context"].includes(id) ? fields.described(result, heading) : fields.choices(result, heading)).join(
        "\n",
      ),
      ways.filter(Boolean).join(" "),
    );
  }

  const weights: Record<string, number> = weightsFor();
  const signals = documentedIn("packages/core/src/recall/weights.ts", "WEIGHTS");
  return {
    operations: paragraphs(...sections.flatMap(({ title, ids }) => [`## ${title}`, ...ids.map(entry)])),
    options: paragraphs(...options),
    signals: table(
      ["Signal", "Weight", "Favours"],
      signals.map(({ name, comment }) => [code(name), weights[name], comment]),
    ),
    shapes: paragraphs(...shapes),
  };
}

function methodsById(): Map<string, Member> {
  const ofStore = [
    ...documentedIn("packages/client/src/remote-store.ts", "RemoteStore"),
    ...documentedIn("packages/annalist/src/memory-store.ts", "MemoryStore"),
    ...documentedIn("packages/core/src/api/store.ts", "Store").filter(({ name }) => name !== "space"),
  ];
  return new Map([
    ...documentedIn("packages/core/src/api/space.ts", "Space").map((it) => [it.name, it] as const),
    ...ofStore.map((it) => [`memory.${it.name}`, it] as const),
  ]);
}
