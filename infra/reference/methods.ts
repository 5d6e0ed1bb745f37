import * as core from "@annalist/core";
import { commandLine } from "./command-line.ts";
import { documentedIn } from "./comments.ts";

/** All that is known of a method of `Space` or of a store. */
export interface Method extends Partial<core.Declaration> {
  /** Its name, after `memory.` if it is a store's. */
  id: string;
  name: string;
  parameters: string[];
  /** Its result in words, in place of the `output`. */
  returns?: string;
  route?: string;
  command?: string;
}

const EVENTS = "an async iterable of [events](../contributing/format.md#events)";
const ONE_MEMORY = "a [`Memory`](#type-memory) or `undefined`, and over HTTP `{ memory? }`";

/** What does not follow from a declaration. Most of these methods have none. */
const OTHERS: Record<string, Partial<Method>> = {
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

export async function methodsById(): Promise<Map<string, Method>> {
  const commands = (await commandLine()).commands.map((command) => command.name());
  const methodsIn = (file: string, owner: string): Method[] =>
    documentedIn(`packages/${file}`, owner).map(({ name, comment, parameters }) => {
      const isOfSpace = owner === "Space";
      const id = isOfSpace ? name : `memory.${name}`;
      const declared: Record<string, core.Declaration> = isOfSpace ? core.operations : core.storeOperations;
      return {
        id,
        name,
        summary: comment,
        parameters: parameters.map((it) => PARAMETERS[it] ?? it),
        route: core.pathOf(name, isOfSpace ? "{space}" : undefined),
        command: COMMANDS[id] ?? commands.find((it) => it === core.kebab(name)),
        ...declared[name],
        ...OTHERS[id],
      };
    });
  const methods = [
    ...methodsIn("core/src/api/space.ts", "Space"),
    ...methodsIn("core/src/api/store.ts", "Store").filter(({ name }) => name !== "space"),
    // Where both have a method, the library's comment describes it.
    ...methodsIn("client/src/remote-store.ts", "RemoteStore"),
    ...methodsIn("annalist/src/memory-store.ts", "MemoryStore"),
  ];
  return new Map(methods.map((method) => [method.id, method]));
}
