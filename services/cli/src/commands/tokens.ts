import { storeOperations } from "@annalist/core";
import { AnnalistError } from "@annalist/library";
import type { CliCommand } from "../command.ts";
import { table } from "../terminal.ts";

export function addTokenCommands(program: CliCommand): void {
  const token = program
    .command("token")
    .description("create, list and revoke the tokens that serve accepts") as CliCommand;

  token.define("create", storeOperations.createToken, {
    summary: "create a token and print it; it cannot be shown again",
    examples: ["--space acme:user:ana --expires 30d", "--prefix acme --role write --name bot"],
    flags: {
      "--space <space...>": "give access to exactly this space",
      "--prefix <space...>": "give access to this space and those under it",
      "--all-spaces": "give access to every space",
      "--expires <when>": "after a duration such as 12h or 30d, at a time, or as a date ends (default: never)",
      "--name <name>": "the token's name, recorded as the actor of its writes (default: a random one)",
    },
    ifMissing: "create",
    run({ call, input: { allSpaces = false, ...input } }) {
      if (allSpaces === Boolean(input.spaces ?? input.prefixes)) {
        throw new AnnalistError("invalid", "give --space or --prefix, or else --all-spaces");
      }
      return call(allSpaces ? { ...input, prefixes: "all" } : input);
    },
    view: ({ token }) => [token],
  });

  token.define("list", storeOperations.listTokens, {
    summary: "list the tokens, without their secrets",
    examples: [""],
    view({ tokens }) {
      const rows = tokens.map(({ name, role, createdAt, expiresAt = "", revokedAt = "", prefixes, spaces = [] }) => {
        const scope = prefixes === "all" ? ["(all)"] : [...spaces, ...prefixes.map((it) => `${it} (prefix)`)];
        return [name, role, createdAt, expiresAt, revokedAt, scope.join(", ")];
      });
      return table([["NAME", "ROLE", "CREATED", "EXPIRES", "REVOKED", "SPACES"], ...rows]);
    },
  });

  token.define("revoke <name>", storeOperations.revokeToken, {
    summary: "revoke a token and those that it created, and close their open event feeds",
    examples: ["support-bot"],
    ifMissing: "refuse",
    view: ({ descendants }, { name }) => [name, ...descendants].map((it) => `revoked ${it}`),
  });
}
