import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { limits, operations, pathOf, storeOperations } from "@annalist/core";
import { expect, test } from "vitest";
import { referencePages } from "../../infra/reference/pages.ts";
import { ROOT } from "../support/processes.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

test("the generated pages of the reference are current", async () => {
  for (const { file, text } of await referencePages()) {
    expect(readFileSync(file, "utf8"), "Run `npm run generate`.").toBe(text);
  }
});

test("the reference has every operation and every one of `limits`", () => {
  const routes = [
    ...Object.keys(operations).map((name) => pathOf(name, "{space}")),
    ...Object.keys(storeOperations).map((name) => pathOf(name)),
  ];
  const [page, generator] = [read("docs/reference/operations.md"), read("infra/reference/limits.ts")];
  expect(routes.filter((route) => !page.includes(`\`${route}\``))).toEqual([]);
  expect(Object.keys(limits).filter((name) => !generator.includes(`limits.${name}`))).toEqual([]);
});

test("the settings have the variables that the source reads and no others, with the same defaults", () => {
  const source = ["packages", "services"]
    .flatMap((top) => readdirSync(join(ROOT, top)).map((name) => join(top, name, "src")))
    .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => /(?<!\.test|variable-names)\.ts$/.test(file))
    .map(read)
    .join("\n")
    .replace(/^\s*(\/\/|\/?\*).*/gm, "")
    .replace(/\b(?:variable|jsonIn|fileIn)\("/g, "$&ANNALIST_");
  const page = read("docs/reference/settings.md");
  const namesIn = (text) => [...new Set(text.match(/ANNALIST_\w*[A-Z]\b/g))].sort();
  expect(namesIn(page)).toEqual(namesIn(source));

  const defaults = [...source.matchAll(/variable\("(\w+)".*\.default\(([\d_]+)\)/g)];
  expect(defaults).not.toEqual([]);
  for (const [, name, value] of defaults) {
    expect(page).toMatch(new RegExp(`${name}\`.* ${value.replaceAll("_", ",")}\\.$`, "m"));
  }
});
