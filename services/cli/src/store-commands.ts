import type { CliCommand } from "./command.ts";
import { PAGE_FLAGS, SCOPE_FLAGS } from "./flags.ts";
import { spaceLines, statusLines } from "./views.ts";

/** The commands that end by showing the store's status. */
const STATUS_COMMANDS = [
  ["status", "status", "show each space's revision, and how much is waiting to be indexed"],
  ["catch-up", "catchUp", "index and embed everything that is waiting"],
  ["rebuild", "rebuild", "rebuild the read models (the memories and the search index) from the log"],
] as const;

export function addStoreCommands(program: CliCommand): void {
  for (const [name, method, description] of STATUS_COMMANDS) {
    program
      .define(name, description)
      .examples(`${name} --prefix acme`)
      .flags(SCOPE_FLAGS, name === "status" ? PAGE_FLAGS : [])
      .run(async ({ store, show, flags }) => show(await (await store())[method](flags), statusLines));
  }

  program
    .define("spaces", "list the spaces")
    .examples("spaces --prefix acme:user")
    .option("--suffix <segments>", "only names that end in these whole segments, such as user:ana")
    .option("--contains <text>", "only names that contain this text, ignoring case")
    .flags(SCOPE_FLAGS, PAGE_FLAGS)
    .run(async ({ store, show, flags }) => show(await (await store()).spaces(flags), spaceLines, "No spaces."));
}
