import { type ImportRequest, type MemoryInput, quote, withoutMarkup } from "@annalist/core";
import { z } from "zod";
import { plain } from "./dates.ts";
import { maybe, term } from "./field-schemas.ts";
import { Report } from "./report.ts";
import { digest, type SourceItem } from "./source-item.ts";
import { unreadFields } from "./unread.ts";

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

const ROLES = new Map(Object.entries({ human: "user", ai: "assistant", chatbot: "assistant", model: "assistant" }));
const UNSPOKEN = new Map([
  ...["system", "developer"].map((role) => [role, "a system prompt"] as const),
  ...["tool", "function"].map((role) => [role, "a tool's call or result"] as const),
]);
/** The OpenAI Assistants API and LibreChat put a part's text one level down. */
const partText = z.union([z.string(), z.object({ value: z.string() }).transform(({ value }) => value)]);
const part = z.object({ type: term, block_type: term, content_type: term, text: maybe(partText) });

function roleOf(written: string): string | undefined {
  return ROLES.get(written.toLowerCase()) ?? (written.toLowerCase() || undefined);
}

/** What a format is given as it reads one file. */
export class ImportContext {
  readonly name: string;
  readonly options: ImportRequest;
  /** That of the record under way, once one is known. */
  format?: string;
  /** Where in the file it is, for the report. */
  place = "";
  /** How many things in the file have been taken or counted so far. */
  accounted = 0;
  /** Counts the equal items that have no id, so that each is told from the others: with secrets taken out, and left in. */
  readonly seen = { redacted: new Map<string, number>(), unredacted: new Map<string, number>() };
  /** The file's path, by which a later import knows it. A stream with no name has none. */
  path?: string;
  /** The zone of a chat's times, where neither they nor the options have one. */
  zone = "UTC";
  /** What it holds of its source: all, or a period of a chat, or any part. Only that much can be seen to be gone. */
  covers: "all" | "period" | "some" = "all";
  /** The times of a chat's first and last messages. */
  period?: [from: number, to: number];
  /** Whether it has a row that could not be read. */
  hasRefusals = false;
  /** The names that lead its facts, if it is a note. */
  noteNames?: string[];
  readonly report: Report;
  /** The conversation under way: the name it gave, the session that it is in, and a digest of its turns so far. */
  #thread?: { named?: string | null; session: string; digest: string };
  readonly #openings = new Map<string, number>();

  constructor(name: string, options: ImportRequest, report = new Report()) {
    this.name = name;
    this.options = options;
    this.report = report;
  }

  recognise(format: string): void {
    this.format = format;
    this.report.formats.add(format);
  }

  cover(time: number): void {
    const [from, to] = this.period ?? [time, time];
    this.period = [Math.min(from, time), Math.max(to, time)];
  }

  warn(message: string): void {
    this.report.warnings.add(message);
  }

  /** Counts what is left out. It gives nothing, so that it can be yielded from. */
  skip(why: string, count = 1): SourceItem[] {
    this.accounted += count;
    if (count > 0) this.report.skip(why, [this.name, this.place].filter(Boolean).join(", "), count);
    return [];
  }

  /** Counts a row that is left out for a fault in it. */
  refuse(why: string): SourceItem[] {
    this.hasRefusals = true;
    return this.skip(why);
  }

  /** Counts what is in `given` and not in `kept`. */
  skipUnread(given: unknown, kept: unknown): void {
    for (const field of unreadFields(given, kept)) this.skip(`something in the field ${quote(field)} that is not read`);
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
      if (text === undefined || !/^((in|out)put_)?text$|^audio_transcription$|^voice_note$/.test(type)) {
        this.skip("a part of a message that is not speech, such as a picture, reasoning or a tool's work");
        return [];
      }
      this.skipUnread({ ...given, text }, { text });
      return text;
    });
    return texts.filter((text) => text.trim() !== "").join("\n\n");
  }

  turn({ role: given, text, speaker, session: named, at, id, user, metadata }: Turn): SourceItem[] {
    // 9fdb9eb kept a role's padding, and the ids that stores hold were made with it.
    const [role, padded] = [plain(given ?? ""), given ?? ""].map(roleOf);
    const unspoken = UNSPOKEN.get(role ?? "");
    if (unspoken) this.skip(unspoken);
    if (unspoken && role === padded) return [];
    if (text.trim() === "") return unspoken ? [] : this.skip("a message with no text");
    // With no id, a turn is known by all that led up to it. So a conversation that has gone on adds only its new turns.
    if (!this.#thread || this.#thread.named !== named) {
      const opening = digest(named, padded, text, at);
      const repeat = this.#openings.get(opening) ?? 0;
      this.#openings.set(opening, repeat + 1);
      const start = digest(opening, repeat);
      this.#thread = { named, session: named || `imported-${start.slice(0, 8)}`, digest: start };
    }
    if (!id) this.#thread.digest = digest(this.#thread.digest, padded, text, at);
    const { session } = this.#thread;
    const said = { text, role, speaker: speaker || undefined, session, validFrom: at, metadata };
    const item: SourceItem = { memory: { kind: "episodic", ...said }, id: id || this.#thread.digest, user };
    if (unspoken) return [{ ...item, exclusion: "misread" }];
    return this.spoken(
      role === padded ? item : { ...item, former: { ...item, memory: { ...item.memory, role: padded } } },
    );
  }

  /** A turn without the markup that a chat product put in its text. */
  spoken(item: SourceItem): SourceItem[] {
    const { text, role } = item.memory;
    if (typeof text !== "string") return [item];
    const said = withoutMarkup(text, plain(role).toLowerCase());
    if (said.text === text) return [item];
    this.skip("reasoning or a harness's note within a message", said.omitted);
    if (said.text.trim() !== "") return [{ ...item, memory: { ...item.memory, text: said.text }, former: item }];
    if (said.omitted === 0) this.skip("a message with no text");
    return [{ ...item, exclusion: "misread" }];
  }
}
