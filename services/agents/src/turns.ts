import { hash } from "node:crypto";
import { isAbsolute, relative, resolve, sep } from "node:path";
import { clip, inRuns, limits, type Memory, QUESTION_TURNS, type Space, speechIn, typedIn } from "@annalist/core";
import { redactor } from "@annalist/library/internal";
import type { Agent, Said, Speech } from "./agents/agent.ts";
import { projectOf, realPath } from "./places.ts";

// What is stored of a session, whether a hook reports it or a transcript has it.
//
// A hook is not told the id that a message has in the transcript. So a turn is known by its role, its words, and how
// often the session had those words before: the third "yes" is `<digest>.3`. If the hooks stored only the last of three,
// an import finds the first one present and adds two, so the session has each turn as often as it was said. The same
// words twice in a row are one turn, since that is how a hook that fires again looks. A later repeat is known by the
// agent's id for its event, which the turn keeps. A session names a changed file once.
// Stores hold these ids, so their recipe must never change.

const ROLES = { prompt: "user", answer: "assistant" };
/** How many files one turn names. */
const FILES_PER_TURN = 100;
/** Of a longer text, such as a pasted log, this many characters from each end are stored. One write holds both, even as JSON escapes. */
export const KEPT_END = 40_000;
/** More than a write adds to a message's own size. */
const BYTES_PER_TURN = 2_000;
/** How many of a session's turns are read at once. */
const PAGE = { sinceLastEvent: 4, whole: 1_000 };

/** `at` is when it was said, if that is not now. */
export type Entry = Said & { at?: string; eventId?: string };

/** What the ids of later turns depend on. */
export type StoredTurn = Pick<Memory, "id" | "role" | "text" | "source" | "metadata">;

/** As `observe` takes it. */
export interface Message {
  id: string;
  role: string;
  content: string;
  at?: string;
  metadata?: { files?: string[]; eventId?: string };
}

export function sessionName({ name }: Pick<Agent, "name">, sessionId: string): string {
  return clip(`${name}:${sessionId}`, limits.nameLength);
}

/** What a session has, forgotten turns included, oldest first. Given an earlier answer, it reads only what has come since. */
export async function storedTurns(space: Space, session: string, known: StoredTurn[] = []): Promise<StoredTurn[]> {
  const added: StoredTurn[] = [];
  const limit = known.length > 0 ? PAGE.sinceLastEvent : PAGE.whole;
  let cursor: string | undefined;
  do {
    const page = await space.list({
      session,
      status: "all",
      order: "newest",
      limit: cursor ? PAGE.whole : limit,
      cursor,
    });
    for (const { kind, id, role, text, source, metadata } of page.memories) {
      if (id === known.at(-1)?.id) return known.concat(added.reverse());
      if (kind === "episodic") added.push({ id, role, text, source, metadata });
    }
    ({ cursor } = page);
  } while (cursor);
  return added.reverse();
}

/** Divides messages among as few writes as will hold them. */
export function batchesOf(messages: Message[]): Iterable<Message[]> {
  return inRuns(messages, limits.commandBytes, (it) => Buffer.byteLength(JSON.stringify(it)) + BYTES_PER_TURN);
}

/** A text without its middle, if it has more than `length` characters at each end. */
export function endsOf(text: string, length: number): string {
  return text.length <= 2 * length ? text : `${text.slice(0, length)}\n…\n${text.slice(-length)}`.toWellFormed();
}

/** Some messages, less the turns and the names of files that are `stored`. */
export function missingAmong(messages: Message[], stored: StoredTurn[]): Message[] {
  const [present, named] = [new Set(stored.map(({ source }) => source?.reference)), filesOf(stored)];
  return messages.flatMap((message) => {
    const files = message.metadata?.files?.filter((file) => !named.has(file));
    if (files) return files.length > 0 ? listOfChanges(files, message.at) : [];
    return present.has(message.id) ? [] : message;
  });
}

/** The messages to `observe` for what has just happened in a session. */
export function nextMessages(entries: Entry[], cwd: string, stored: StoredTurn[]): Message[] {
  return missingAmong(messagesOf(entries, cwd, stored), stored);
}

/** What a person or the model said in a text, without the agent's markup and our own context. */
export function wordsOf({ type, text }: Speech): string {
  return speechIn((type === "prompt" ? typedIn(text) : text).toWellFormed(), ROLES[type]).trim();
}

/**
 * The messages for the prompts, final answers and edits that follow some `earlier` turns. The files that an exchange changed
 * follow its answer, so that the answer stays next to its prompt. It adds the kinds of secret that it removes to `redacted`.
 */
export function messagesOf(entries: Entry[], cwd: string, earlier: StoredTurn[], redacted?: Set<string>): Message[] {
  // An id must not be a digest of a secret.
  const redact = redactor(redacted);
  const { root } = projectOf(cwd);
  const counts = new Map<string, number>();
  const heard = new Set<string>();
  let last: string | undefined;
  for (const { source, metadata } of earlier) {
    const [digest = "", count] = source?.reference?.split(".") ?? [];
    if (count === undefined) continue;
    if (metadata?.eventId) heard.add(`${digest} ${metadata.eventId}`);
    counts.set(digest, Math.max(Number(count), counts.get(digest) ?? 0));
    last = digest;
  }

  const messages: Message[] = [];
  const named = new Set<string>();
  const changed: string[] = [];
  function addChanged(at: string | undefined): void {
    while (changed.length > 0) messages.push(listOfChanges(changed.splice(0, FILES_PER_TURN).sort(), at));
  }
  for (const [index, entry] of entries.entries()) {
    if (entry.type === "edit") {
      const files = entry.paths.map((path) => redact({ text: nameOf(resolve(cwd, path), root) }));
      changed.push(...files.filter((file) => named.size < named.add(file).size));
      continue;
    }
    if (entry.type === "prompt") addChanged(entries[index - 1]?.at);
    const role = ROLES[entry.type];
    const said = messages.slice(-QUESTION_TURNS).map(({ role, content }) => ({ role, text: content }));
    const before = [...earlier.slice(-QUESTION_TURNS), ...said];
    // A secret that a cut would divide must be found first.
    const content = endsOf(redact({ role, text: endsOf(wordsOf(entry), 4 * KEPT_END) }, before), KEPT_END);
    const digest = digestOf(role, content);
    const { at, eventId } = entry;
    if (content !== "" && digest !== last && !heard.has(`${digest} ${eventId}`)) {
      const count = (counts.get(digest) ?? 0) + 1;
      counts.set(digest, count);
      messages.push({ id: `${digest}.${count}`, role, content, at, metadata: eventId ? { eventId } : undefined });
      last = digest;
    }
    addChanged(at);
  }
  addChanged(entries.at(-1)?.at);
  return messages;
}

function listOfChanges(files: string[], at: string | undefined): Message {
  const content = `Changed files: ${files.join(", ")}`;
  return { id: digestOf("files", content), role: ROLES.answer, content, metadata: { files }, at };
}

/** White space is left out, since a transcript may join the parts of a message in another way than a hook does. */
function digestOf(role: string, text: string): string {
  return hash("sha256", `${role} ${text.replace(/\s+/g, "")}`).slice(0, 20);
}

/** A file of the project is named from its top, and so alike in every work tree. */
function nameOf(path: string, root: string): string {
  const inside = relative(root, realPath(path));
  return (inside.split(sep)[0] === ".." || isAbsolute(inside) ? path : inside).replaceAll(sep, "/");
}

function filesOf(stored: StoredTurn[]): Set<string> {
  return new Set(stored.flatMap(({ metadata }) => (Array.isArray(metadata?.files) ? metadata.files.map(String) : [])));
}
