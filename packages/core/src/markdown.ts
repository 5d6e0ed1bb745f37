// The outermost blocks of Markdown. It is an entry point of its own, since the parser is slow to load.

import markdownIt, { type Token } from "markdown-it";
import { AnnalistError } from "./model/errors.ts";

/** A block that is inside no other, or an item of such a list. The items follow their list. */
export interface OuterBlock {
  /** As markdown-it names its first token, such as `paragraph_open` or `fence`. */
  type: string;
  tag: string;
  /** Its first line, and the line after its last, counted from 0. */
  map: [number, number];
  markup?: string;
  /** The words of a paragraph or a heading. */
  inline?: { content: string };
  /** How many blocks an item holds, and the first of them if that is a heading. */
  parts?: number;
  heading?: OuterBlock;
}

export const MOST_LINES = 500_000;
/** The steps that parsing may take. Making a token is one step. Ordinary text needs less than half of these. */
const STEPS = { atLeast: 1_000_000, forCharacter: 6, forLine: 40, toReadLine: 10 };

const markdown = markdownIt({ html: true });
const parser = markdown.block;

/** The parser would keep three tokens for each cell of a table, at hundreds of times the size of the text. This keeps none. */
class Outline extends parser.State {
  readonly blocks: OuterBlock[] = [];
  readonly #discarded = {};
  #stepsLeft = STEPS.atLeast + STEPS.forCharacter * this.src.length + STEPS.forLine * this.lineMax;
  #previous?: OuterBlock;

  override push(type: string, tag: string, nesting: number): Token {
    this.spend(1);
    const { level } = this;
    this.level += nesting;
    const previous = this.#previous;
    const isBlock = nesting >= 0 && level <= 2 && type !== "inline" && type !== "reference_definition";
    this.#previous = isBlock ? this.#keep(type, tag, level) : undefined;
    if (type !== "inline" || !previous) return (this.#previous ?? this.#discarded) as Token;
    previous.inline = { content: "" };
    return previous.inline as Token;
  }

  /** Short rows are padded to a table's width, and each quotation reads ahead, so a small text could take hours. */
  spend(steps: number): void {
    this.#stepsLeft -= steps;
    if (this.#stepsLeft >= 0) return;
    const cause = "too many quoted lines without their >, or too many rows that lack most of their cells";
    throw new AnnalistError("too_large", `line ${this.line + 1}: the Markdown up to here has ${cause}`);
  }

  #keep(type: string, tag: string, level: number): OuterBlock | undefined {
    const block: OuterBlock = { type, tag, map: [0, 0] };
    if (level === 0 || (level === 1 && type === "list_item_open")) {
      this.blocks.push(block);
      return block;
    }
    const item = this.blocks.at(-1);
    if (item?.type !== "list_item_open") return undefined;
    item.parts = (item.parts ?? 0) + 1;
    if (item.parts === 1 && type === "heading_open") item.heading = block;
    return item.parts === 1 ? item.heading : undefined;
  }
}

// The parser asks these rules of each line that might continue a block.
parser.ruler.before(
  "table",
  "steps",
  (state, _start, _end, isAsking) => {
    if (isAsking) (state as Outline).spend(STEPS.toReadLine);
    return false;
  },
  { alt: ["paragraph", "reference", "blockquote"] },
);

/** The lines of the text must end with `\n` alone. */
export function outerBlocksOf(text: string): OuterBlock[] {
  for (let lines = 1, end = text.indexOf("\n"); end >= 0 && end < text.length - 1; end = text.indexOf("\n", end + 1)) {
    if (++lines > MOST_LINES) throw new AnnalistError("too_large", `Markdown is limited to ${MOST_LINES} lines`);
  }
  const outline = new Outline(text.replaceAll("\0", "\ufffd"), markdown, {}, []);
  parser.tokenize(outline, 0, outline.lineMax);
  return outline.blocks;
}
