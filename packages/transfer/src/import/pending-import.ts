import {
  AnnalistError,
  addToGroup,
  clip,
  compact,
  type Draft,
  draft,
  end,
  type ImportRequest,
  limits,
  millis,
  parse,
  type Secrets,
  screen,
  spaceName,
} from "@annalist/core";
import type { ImportItem, TransferContext } from "@annalist/engine";
import { Spool } from "../spool.ts";
import { digest, type ImportContext, type SourceItem } from "./import-context.ts";

type Waiting = ImportItem & Pick<SourceItem, "user" | "space">;

/** How many memories, and how much of their text, are held at a time. */
const HELD = 1_000;
const HELD_LENGTH = 4_000_000;

/** The memories of other formats: checked as they are read, and written once all have been. */
export class PendingImport {
  readonly redacted = new Set<string>();
  readonly #spool = new Spool<Waiting>();
  readonly #owners = new Set<string>();
  readonly #secrets?: Secrets;
  #total = 0;
  #refusal?: string;

  constructor(secrets: Secrets | undefined) {
    this.#secrets = secrets;
  }

  /** Why the first item was refused, if every one was. */
  get refusal(): string | undefined {
    return this.#total === 0 ? this.#refusal : undefined;
  }

  /** `seen` counts the file's equal items that have no id, so that each is told from the others. */
  async add(
    { memory, id, user, space }: SourceItem,
    format: string,
    context: ImportContext,
    seen: Map<string, number>,
  ): Promise<void> {
    let drafts: Draft[];
    try {
      const { value, redacted = [] } = screen(this.#secrets, memory, "redact");
      const source = compact({
        ...value.source,
        reference: value.source?.reference ?? clip(`${format}:${id ?? context.name}`, limits.noteLength),
      });
      drafts = piecesOf(value.text).map((text, index, { length }) => {
        const metadata = length > 1 ? { ...value.metadata, part: index + 1 } : value.metadata;
        return parse(draft, compact({ ...value, ...namesIn(value), text, metadata, source }));
      });
      const [{ validFrom, validTo }] = drafts as [Draft];
      if (end(validTo) <= (validFrom ? millis(validFrom) : Date.now())) {
        throw new AnnalistError("invalid", "validTo: must be later than validFrom");
      }
      for (const kind of redacted) this.redacted.add(kind);
    } catch (error) {
      const why = error instanceof AnnalistError ? error.message : "it is nested too deeply";
      this.#refusal ??= why;
      context.skip(why);
      return;
    }

    const owner = space ?? (user && segmentOf(user));
    if (owner) this.#owners.add(owner);
    for (const [index, draft] of drafts.entries()) {
      const { source, session, metadata, ...said } = draft;
      // A conversation may be renamed, and a file too, without its turns being new.
      const content = digest(said, draft.kind === "episodic" ? undefined : metadata);
      const identity = id === undefined ? digest(content, session, owner) : digest(id, index);
      const repeat = id === undefined ? (seen.get(identity) ?? 0) : 0;
      if (id === undefined) seen.set(identity, repeat + 1);
      draft.source = { ...source, fingerprint: `${repeat > 0 ? digest(identity, repeat) : identity}.${content}` };
      await this.#spool.add(JSON.stringify({ draft, original: space && id, user: owner, space } satisfies Waiting));
      this.#total++;
    }
  }

  /** One owner's memories go to the space that was given, and several owners' each to a space under it. */
  #spaceFor(given: string | undefined, { user: owner, space }: Pick<SourceItem, "user" | "space">): string {
    if (given === undefined && space === undefined) {
      const found = "this format does not say whose memories it holds";
      throw new AnnalistError("invalid", `space: ${found}, so name the space to put them in`);
    }
    const name = given === undefined ? space : owner && this.#owners.size > 1 ? `${given}:${owner}` : given;
    return parse(spaceName, name, "space");
  }

  /** Names each space that will be written to, before any is. */
  async spaces({ space }: ImportRequest): Promise<Set<string>> {
    const spaces = new Set<string>();
    for await (const waiting of this.#spool.read()) spaces.add(this.#spaceFor(space, waiting));
    return spaces;
  }

  async commit(
    store: TransferContext,
    request: ImportRequest & { actor?: string },
  ): Promise<{ imported: number; present: number }> {
    const held = new Map<string, ImportItem[]>();
    let done = 0;
    let imported = 0;
    let length = 0;
    const flush = async (): Promise<void> => {
      for (const [space, items] of held) imported += await store.importMemories(space, items, request);
      held.clear();
      length = 0;
      store.progress({ task: "Importing", done, total: this.#total });
    };
    for await (const waiting of this.#spool.read()) {
      addToGroup(held, this.#spaceFor(request.space, waiting), waiting);
      length += waiting.draft.text?.length ?? 0;
      if (++done % HELD === 0 || length > HELD_LENGTH) await flush();
    }
    if (held.size > 0) await flush();
    return { imported, present: this.#total - imported };
  }

  close(): Promise<void> {
    return this.#spool.close();
  }
}

/** A text that is too long for one memory becomes several. */
function piecesOf(text: unknown): unknown[] {
  if (typeof text !== "string") return [text];
  const pieces =
    text.length <= limits.textLength ? [text] : (text.match(/.{1,50000}/gsu) ?? []).filter((piece) => piece.trim());
  return (pieces.length > 0 ? pieces : [""]).map((piece) => piece.toWellFormed());
}

/** A file's path or a title may be longer than a name can be. */
function namesIn({ session }: SourceItem["memory"]): { session?: string } {
  return { session: typeof session === "string" ? clip(session.replace(/\p{Cc}/gu, " "), limits.nameLength) : session };
}

/** One segment of a space's name, and another for each user. */
function segmentOf(user: string): string {
  return user
    .toWellFormed()
    .trim()
    .replace(/[:%\p{Cc}]/gu, encodeURIComponent);
}
