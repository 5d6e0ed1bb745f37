import { operations, storeOperations } from "@annalist/core";
import { expect, test } from "vitest";
import { CliCommand } from "./command.ts";

const features = import.meta.glob("./commands/*.ts", { eager: true });

function program() {
  const root = new CliCommand("annalist").exitOverride().configureOutput({ writeErr() {} });
  for (const feature of Object.values(features)) {
    for (const [name, add] of Object.entries(feature)) if (/^add\w+Commands$/.test(name)) add(root);
  }
  return root;
}

const leaves = (command) => (command.commands.length > 0 ? command.commands.flatMap(leaves) : [command]);
const named = (name) => leaves(program()).find((command) => command.name() === name);

function parsed(name, flags) {
  const command = named(name);
  expect(command.parseOptions(flags.split(" "))).toEqual({ operands: [], unknown: [] });
  return command.opts();
}

test.each([
  ["remember", "--tag a --tag all --importance 0.5 --pinned", { tags: ["a", "all"], importance: 0.5, pinned: true }],
  ["remember", '--kind state --value {"a":1} --key 12', { kind: "state", value: { a: 1 }, key: "12" }],
  ["recall", "--kind state --no-rerank --as-of 12", { kind: ["state"], rerank: false, asOf: "12" }],
  ["list", "--status active --status forgotten", { status: ["active", "forgotten"] }],
  ["list", "--status all", { status: "all" }],
  ["create", "--prefix all --space a", { prefixes: ["all"], spaces: ["a"] }],
])("%s %s gives the library's options, and no defaults", (name, flags, options) => {
  expect(parsed(name, flags)).toEqual(options);
});

test("a command is explained by its declaration, with choices, defaults and what is required", () => {
  const help = (name) => named(name).helpInformation().replace(/\s+/g, " ");
  expect(help("related")).toContain("up to --depth hops away");
  expect(help("related")).toContain("--depth <n> how many hops to follow (default: 1)");
  expect(help("history")).toContain('(choices: oldest, newest; default: "oldest")');
  expect(help("diff")).toContain("--from <revision|time> the earlier point (required)");
});

test("a flag for a required field must be given", async () => {
  await expect(program().parseAsync(["diff", "ana"], { from: "user" })).rejects.toThrow("required option '--from");
});

test("every flag has help, and none takes a secret", () => {
  const commands = leaves(program());
  expect(commands.length).toBeGreaterThan(Object.keys({ ...operations, ...storeOperations }).length);
  for (const command of commands) {
    expect(command.helpInformation()).not.toMatch(/--(passphrase|identities) /);
    for (const { flags, description } of command.options) {
      expect(description, `${command.name()} ${flags}`).toMatch(/^\w/);
    }
  }
});
