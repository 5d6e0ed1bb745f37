import { hash } from "node:crypto";
import type { ImportRequest, MemoryInput } from "@annalist/core";
import { z } from "zod";
import { readDate } from "./dates.ts";

/** What every format comes to: a memory, and enough to tell it again. */
export interface SourceItem {
  memory: MemoryInput;
  /** Its id at the source, if that is unique beyond this file. A later import of the same id supersedes it. */
  id?: string;
  /** Whose it is, in a file that may hold several people's. */
  user?: string | null;
  /** The space that it was exported from. */
  space?: string;
}

export interface Turn {
  role?: string | null;
  text: string;
  speaker?: string | null;
  session?: string | null;
  at?: string;
  id?: string | null;
  user?: string | null;
  metadata?: MemoryInput["metadata"];
}

export interface Format {
  name: string;
  /** The items of a JSON record, or `undefined` if it is not of this format. */
  read(record: unknown, context: ImportContext): Iterable<SourceItem> | undefined;
}

export function format<Schema extends z.ZodType>(
  name: string,
  schema: Schema,
  read: (record: z.output<Schema>, context: ImportContext) => Iterable<SourceItem>,
): Format {
  return {
    name,
    read(record, context) {
      const { success, data } = schema.safeParse(record);
      return success ? read(data, context) : undefined;
    },
  };
}

// Exports leave fields out, or null, and change them without notice. Only what tells the format is required.
export const maybe = <Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> =>
  schema.optional().catch(undefined);
export const words = maybe(z.string());
export const list = <Schema extends z.ZodType>(item: Schema): z.ZodType<z.output<Schema>[]> =>
  z
    .array(maybe(item))
    .catch([])
    .transform((items) => items.filter((it) => it !== undefined));

/** A product's own time, where no zone means UTC. One that is no date is kept as it is, to be refused by name. */
export const moment = maybe(
  z
    .union([z.number().positive(), z.string().min(1)])
    .transform((given) => readDate(given, undefined, "UTC") ?? String(given)),
);

/** A product's TypeScript client renames the fields of its API. */
export const snakeCased = (row: object): object =>
  Object.fromEntries(
    Object.entries(row).map(([name, value]) => [name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), value]),
  );

/** For a format with few fields of its own: a record that has one of these is a plain row, whose reader keeps them. */
const absent = z.never().optional();
export const NO_ROW = { user: absent, date: absent, tags: absent, importance: absent };

export function digest(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts), "base64url").slice(0, 16);
}

const ROLES = new Map(Object.entries({ human: "user", ai: "assistant", chatbot: "assistant", model: "assistant" }));
const part = z.object({ type: words, block_type: words, content_type: words, text: words });

/** What a format is given as it reads one file. */
export class ImportContext {
  readonly name: string;
  readonly options: ImportRequest;
  readonly warn: (message: string) => void;
  /** Where in the file it is, for the report. */
  place = "";
  readonly #skip: (why: string, where: string, count: number) => void;
  /** The conversation under way: the name it gave, the session that it is in, and a digest of its turns so far. */
  #thread?: { named?: string | null; session: string; digest: string };
  readonly #openings = new Map<string, number>();

  constructor(
    name: string,
    options: ImportRequest,
    skip: (why: string, where: string, count: number) => void,
    warn: (message: string) => void,
  ) {
    this.name = name;
    this.options = options;
    this.#skip = skip;
    this.warn = warn;
  }

  /** Counts what is left out. It gives nothing, so that it can be yielded from. */
  skip(why: string, count = 1): SourceItem[] {
    if (count > 0) this.#skip(why, [this.name, this.place].filter(Boolean).join(", "), count);
    return [];
  }

  /** The turns that follow, if they name no session, are in a new one. */
  nextConversation(): void {
    this.#thread = undefined;
  }

  /** What a message says: its text, or its parts that are text. */
  speech(content: unknown): string {
    const texts = [content ?? []].flat().flatMap((given) => {
      if (typeof given === "string") return given;
      const { text, ...types } = part.safeParse(given).data ?? {};
      const type = Object.values(types).find(Boolean) ?? "text";
      if (text !== undefined && /^((in|out)put_)?text$|^audio_transcription$|^voice_note$/.test(type)) return text;
      this.skip("a part of a message that is not speech, such as a picture, reasoning or a tool's work");
      return [];
    });
    return texts.filter((text) => text.trim() !== "").join("\n\n");
  }

  turn({ role: given, text, speaker, session: named, at, id, user, metadata }: Turn): SourceItem[] {
    const role = given ? (ROLES.get(given.toLowerCase()) ?? given.toLowerCase()) : undefined;
    if (role === "system" || role === "developer") return this.skip("a system prompt");
    if (role === "tool" || role === "function") return this.skip("a tool's call or result");
    if (text.trim() === "") return this.skip("a message with no text");
    // With no id, a turn is known by all that led up to it. So a conversation that has gone on adds only its new turns.
    if (!this.#thread || this.#thread.named !== named) {
      const opening = digest(named, role, text, at);
      const repeat = this.#openings.get(opening) ?? 0;
      this.#openings.set(opening, repeat + 1);
      const start = digest(opening, repeat);
      this.#thread = { named, session: named || `imported-${start.slice(0, 8)}`, digest: start };
    }
    if (!id) this.#thread.digest = digest(this.#thread.digest, role, text, at);
    const { session } = this.#thread;
    const said = { text, role, speaker: speaker || undefined, session, validFrom: at, metadata };
    return [{ memory: { kind: "episodic", ...said }, id: id || this.#thread.digest, user }];
  }
}

/** The path from a tree's root to a leaf. It survives a cycle and a missing parent. */
export function pathTo<Node>(leaf: Node | undefined, parentOf: (node: Node) => Node | undefined): Node[] {
  const path = new Set<Node>();
  for (let node = leaf; node && !path.has(node); node = parentOf(node)) path.add(node);
  return [...path].reverse();
}

export function newestLeaf<Node>(
  nodes: Node[],
  parentOf: (node: Node) => Node | undefined,
  timeOf: (node: Node) => string | undefined,
): Node | undefined {
  const parents = new Set(nodes.map(parentOf));
  const leaves = nodes.filter((node) => !parents.has(node));
  const time = (node: Node): number => Date.parse(timeOf(node) ?? "") || 0;
  return (leaves.length > 0 ? leaves : nodes).sort((a, b) => time(a) - time(b)).at(-1);
}
