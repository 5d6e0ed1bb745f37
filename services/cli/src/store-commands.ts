import type { Command } from "commander";
import { scopeFlags } from "./flags.ts";
import { action, define } from "./invocation.ts";
import { table } from "./terminal.ts";
import { count, statusLines } from "./views.ts";

export function addStoreCommands(program: Command): void {
  const upkeep = [
    ["status", "status", "show each space's revision and how far each read model lags"],
    ["catch-up", "catchUp", "index and embed all that is waiting"],
    ["rebuild", "rebuild", "build the read models anew from the log"],
  ] as const;
  for (const [name, method, description] of upkeep) {
    scopeFlags(define(program, name, description, `${name} --prefix acme`)).action(
      action(async ({ store, show, flags }) => show(await (await store())[method](flags), statusLines)),
    );
  }

  scopeFlags(define(program, "spaces", "list the spaces", "spaces --prefix acme:user")).action(
    action(async ({ store, show, flags }) =>
      show(await (await store()).spaces(flags), ({ spaces }) =>
        spaces.length === 0
          ? ["No spaces."]
          : table(spaces.map(({ space, revision }) => [space, count(revision, "event")])),
      ),
    ),
  );
}
