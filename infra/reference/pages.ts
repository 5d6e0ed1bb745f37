import { readFileSync } from "node:fs";
import { errorBlocks } from "./errors.ts";
import { limitBlocks } from "./limits.ts";
import { operationBlocks } from "./operations.ts";
import { settingBlocks } from "./settings.ts";
import { toolBlocks } from "./tools.ts";

// The pages of docs/reference are written by hand, except for what lies between `<!-- generated:NAME -->` and `<!-- end -->`.

const BLOCK = /(?<=^<!-- generated:(\w+) -->\n).*?(?=^<!-- end -->$)/gms;

/** Each page as it should be. */
export async function referencePages(): Promise<{ file: URL; text: string }[]> {
  const pages: Record<string, Record<string, string>> = {
    operations: await operationBlocks(),
    settings: settingBlocks(),
    tools: toolBlocks(),
    limits: limitBlocks(),
    errors: errorBlocks(),
  };
  return Object.entries(pages).map(([page, blocks]) => {
    const file = new URL(`../../docs/reference/${page}.md`, import.meta.url);
    const text = readFileSync(file, "utf8");
    const [found, wanted] = [Array.from(text.matchAll(BLOCK), ([, name]) => name), Object.keys(blocks)];
    if (found.join() !== wanted.join()) throw new Error(`${page}.md must have the blocks ${wanted.join(", ")}.`);
    return { file, text: text.replace(BLOCK, (_, name: string) => `\n${blocks[name]}\n\n`) };
  });
}
