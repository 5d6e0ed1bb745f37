import { AnnalistError, footprintOf, isPlainObject, messageOf } from "@annalist/core";
import { yieldIfDue } from "@annalist/engine";
import { JSONParser, TokenType } from "@streamparser/json";
import { newerSnapshot, SNAPSHOT } from "../table.ts";
import { refuseTranscriptRecord } from "../transcripts/read.ts";
import { Chat } from "./chat/chat.ts";
import { type ChatName, chatNameIn, describesChat, messageIn } from "./chat/fields.ts";
import { exclusionOf } from "./exclusion.ts";
import { creationOf, dated } from "./format.ts";
import { BUNDLED_FORMATS, FORMATS } from "./formats/index.ts";
import type { ImportContext } from "./import-context.ts";
import { ownerWithin } from "./owner-fields.ts";
import { isSnapshotRow, namesText, ownerIn, Rows } from "./rows.ts";
import type { SourceItem } from "./source-item.ts";
import { whyUnknown } from "./unknown-records.ts";

/** The lists that are read a record at a time, as the outermost one is. */
const STREAMED = new Set(["conversations", "memories", "results", "edges", "episodes", "items", "records"]);
/** Those that are a record's own in some format, and so are looked into only if no format knows the record. */
const WRAPPED = ["messages", "facts", "data", "input", "conversation", "MessageList", "chats", "list", "sessions"];
const LISTS = [...WRAPPED, ...STREAMED];
/** Telegram's export of a whole account has its chats one level down. */
const CHAT_LISTS = ["chats", "left_chats"];
/** A record is held whole, and each value in it takes tens of bytes, however short it is. */
export const RECORD_LIMITS = { characters: 50_000_000, values: 2_000_000 };
const NO_SIZE = { characters: 0, values: 0 };
export const RECORD_DEPTH = 500;
/** Each format looks at each field of a record. */
export const OBJECT_FIELDS = 100_000;
/** Without a buffer, the parser keeps a string for each digit and each escape. */
const BUFFER_BYTES = 64 * 1024;
/** How many bytes of a list wait to see whether its owner is named after it. */
const MOST_WAITING_BYTES = 8 * 2 ** 20;
const PUNCTUATION = new Set([TokenType.COMMA, TokenType.COLON, TokenType.RIGHT_BRACE, TokenType.RIGHT_BRACKET]);

/** What the records around a record say of it. */
type Around = Pick<SourceItem, "exclusion" | "owner"> & { user?: string; chat?: ChatName; at?: string };

/** The items of JSON or JSON Lines. */
export async function* jsonItems(
  text: AsyncIterable<string>,
  context: ImportContext,
  accessory: boolean,
): AsyncGenerator<SourceItem> {
  const rows = new Rows(context);
  const chat = new Chat(context, "json");

  /** Each record gives an item or is counted, whatever its reader does. */
  async function* itemsOf(record: unknown, around: Around, depth = 0): AsyncGenerator<SourceItem> {
    await yieldIfDue();
    const before = context.accounted;
    yield* read(record, around, depth);
    if (context.accounted === before) context.skip("a record with nothing in it to import");
  }

  async function* read(record: unknown, around: Around, depth: number): AsyncGenerator<SourceItem> {
    const fields = isPlainObject(record) ? record : {};
    const columns = Object.keys(fields);
    const own = isSnapshotRow(columns);
    const exclusion = exclusionOf(Object.entries(fields)) ?? around.exclusion;
    for (const format of columns.length === 0 || own ? [] : accessory ? BUNDLED_FORMATS : FORMATS) {
      const items = format.read(record, context);
      if (!items) continue;
      context.recognise(format.name);
      const owner = ownerWithin(fields) ?? around.owner;
      for (const item of items)
        yield {
          ...(item.memory.kind === "episodic" ? dated(item, around.at) : item),
          user: item.user ?? around.user,
          owner: item.owner ?? owner,
          exclusion: item.exclusion ?? exclusion,
        };
      return;
    }
    if (!own && !accessory) refuseTranscriptRecord(record, context.place);
    function asRow(): Iterable<SourceItem> {
      context.recognise(own ? "annalist-snapshot" : "json");
      const user = around.user === undefined || ownerIn(fields) !== undefined ? {} : { user: around.user };
      const cells = Object.entries({ ...(typeof record === "string" ? { text: record } : fields), ...user });
      return rows.add(cells, false, { exclusion, owner: around.owner });
    }
    const turns = !own && !accessory && chat.read(fields, { ...around, exclusion }, asRow);
    const inner = Array.isArray(record) ? [record] : listsIn(fields);
    if (turns) yield* turns;
    else if (inner.length > 0 && depth < 3 && !own && !hasOwnText(columns)) {
      context.nextConversation();
      const here = aroundIn(fields);
      const within = { ...here, user: here.user ?? around.user, owner: here.owner ?? around.owner, exclusion };
      for (const each of inner.flat()) yield* itemsOf(each, within, depth + 1);
      skipBesideLists(fields);
    } else if (!accessory && (typeof record === "string" || namesText(columns))) yield* asRow();
    else {
      context.report.unknown ??= whyUnknown(fields);
      context.skip("a record of no known form");
    }
  }

  /** Counts what a wrapper holds beside its lists of records and its owner. */
  function skipBesideLists(wrapper: Record<string, unknown>): void {
    const lists = listsIn(wrapper);
    for (const [name, value] of Object.entries(wrapper)) {
      if ((chat.hasMessages && describesChat(name)) || (CHAT_LISTS.includes(name) && isPlainObject(value))) continue;
      if (Array.isArray(value)) context.skip("a record of no known form", lists.includes(value) ? 0 : value.length);
      else if (ownerIn({ [name]: value }) === undefined) context.skipUnread({ [name]: value }, {});
    }
  }

  let number = 0;
  let owned = false;
  for await (const { value, around = {}, wrapper } of withLateOwners(recordsIn(text))) {
    if (!wrapper) {
      context.place = `record ${++number}`;
      owned = (around.user ?? around.owner) !== undefined;
      yield* itemsOf(value, around);
      continue;
    }
    const rest = value as Record<string, unknown>;
    if (rest.annalist === SNAPSHOT.annalist) {
      context.recognise("annalist-snapshot");
      continue;
    }
    if (!owned && (ownerIn(rest) ?? ownerWithin(rest)) !== undefined) {
      throw new AnnalistError(
        "invalid",
        `${context.place}: the user field comes after the list of records; move it before the list`,
      );
    }
    skipBesideLists(rest);
    for (const [name, list] of Object.entries(rest)) {
      if (LISTS.includes(name) && Array.isArray(list) && list.length > 0) yield* itemsOf(list, aroundIn(rest));
    }
    const isCut = rest.results && rest.next === undefined && number === 20;
    if (isCut || rest.next || rest.previous) context.covers = "some";
    if (isCut) context.warn("Mem0 gives 20 rows unless it is asked for more, so some may be missing.");
    else if (typeof rest.next === "string") {
      context.warn("This is one page of a longer list. Save and import the other pages too.");
    }
  }
  yield* chat.end();
  rows.end();
}

function listsIn(fields: Record<string, unknown>): unknown[][] {
  const chats = CHAT_LISTS.map((name) => Object(fields[name]).list);
  // Microsoft's APIs answer with a `value`, which elsewhere is a memory's own.
  const answer = "@odata.context" in fields && fields.value;
  return [...LISTS.map((name) => fields[name]), ...chats, answer].filter(Array.isArray);
}

interface Found {
  value: unknown;
  /** Absent if it was in no list. */
  around?: Around;
  wrapper?: boolean;
}

/** Gives a short list the owner that is named after it, as it is where the names are sorted. */
async function* withLateOwners(records: AsyncIterable<Found>): AsyncGenerator<Found> {
  const waiting: Found[] = [];
  let bytes = 0;
  for await (const found of records) {
    if (found.around) {
      waiting.push(found);
      if (bytes <= MOST_WAITING_BYTES) bytes += footprintOf(found.value);
      if (bytes > MOST_WAITING_BYTES) yield* waiting.splice(0);
      continue;
    }
    const { user, owner } = found.wrapper ? aroundIn(found.value as object) : {};
    for (const it of waiting.splice(0)) yield found.wrapper ? { ...it, around: { ...it.around, user, owner } } : it;
    bytes = 0;
    yield found;
  }
  yield* waiting;
}

/** Each element of the outermost list or of a streamed one, and each value that has none. What was around them is a `wrapper`. */
async function* recordsIn(text: AsyncIterable<string> | Iterable<string>, encoded = false): AsyncGenerator<Found> {
  const parser = new JSONParser({ separator: "", stringBufferSize: BUFFER_BYTES, numberBufferSize: BUFFER_BYTES });
  const ready: Found[] = [];
  /** The size of what is held, now and at the start of the element under way at each depth. */
  let held = NO_SIZE;
  const heldBefore = [NO_SIZE];
  /** How many fields the object at each depth has so far. */
  const fields: number[] = [];
  /** The length of a token that has not ended yet. */
  let unfinished = 0;
  /** What is around a list is the same for each of its elements. */
  const lists = new WeakMap<object, Around | undefined>();
  let line = 1;
  let depth = 0;
  let streamed = false;
  let open = false;
  parser.onToken = ({ token, value }) => {
    open = true;
    unfinished = 0;
    if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) depth++;
    if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) depth--;
    if (depth > RECORD_DEPTH) {
      throw new AnnalistError("too_large", `line ${line}: is nested more than ${RECORD_DEPTH} deep`);
    }
    if (token === TokenType.LEFT_BRACE) fields[depth] = 0;
    if (token === TokenType.COLON) fields[depth] = (fields[depth] ?? 0) + 1;
    if ((fields[depth] ?? 0) > OBJECT_FIELDS) {
      throw new AnnalistError("too_large", `line ${line}: one object exceeds the limit of ${OBJECT_FIELDS} fields`);
    }
    held = {
      characters: held.characters + (typeof value === "string" ? value.length : 1),
      values: held.values + (PUNCTUATION.has(token) ? 0 : 1),
    };
    if (token === TokenType.LEFT_BRACKET) heldBefore[depth] = held;
    checkSize(held, line);
  };
  parser.onValue = ({ value, parent, stack }) => {
    const root = (stack.length === 0 ? value : stack[1]?.value) as Record<string, unknown> | undefined;
    if (stack.length === 0) {
      checkVersion(root);
      if (!Array.isArray(value)) ready.push({ value, wrapper: streamed || root?.annalist === SNAPSHOT.annalist });
      streamed = false;
      open = false;
      held = NO_SIZE;
    } else if (Array.isArray(parent) && stack.length <= 2) {
      if (!lists.has(parent)) lists.set(parent, stack.length === 1 ? {} : aroundList(root, stack[1]?.key, value));
      const around = lists.get(parent);
      // A record may have a list of ids under a streamed name, as a Graphiti edge does.
      if (!around || (stack.length === 2 && !isPlainObject(value))) {
        heldBefore[stack.length] = held;
        return;
      }
      checkVersion(root);
      ready.push({ value, around });
      parent.pop();
      streamed = true;
      held = heldBefore[stack.length] ?? NO_SIZE;
    }
  };

  const feed = (piece: string): void => {
    try {
      parser.write(piece);
    } catch (cause) {
      if (cause instanceof AnnalistError) throw cause;
      const why = messageOf(cause).replace(/ at (chunk )?position.*| in state.*/s, "");
      throw new AnnalistError("invalid", `line ${line}: is not JSON (${why.slice(0, 40)})`, { cause });
    }
  };
  for await (const piece of text) {
    // A line at a time, so that an error can name its own.
    for (const part of piece.split(/(?<=\n)/)) {
      unfinished += part.length;
      feed(part);
      if (part.endsWith("\n")) line++;
    }
    checkSize({ ...held, characters: held.characters + unfinished }, line);
    await yieldIfDue();
    for (const record of ready.splice(0)) {
      // Letta and LlamaIndex have saved their JSON inside a JSON string.
      const { value, around } = record;
      const again = !around && !encoded && typeof value === "string" && /^\s*[[{]/.test(value);
      yield* again ? recordsIn(value.match(/.{1,65536}/gsu) ?? [], true) : [record];
    }
  }
  try {
    parser.end();
  } catch {
    open = true;
  }
  if (open) throw new AnnalistError("corrupt", `line ${line}: the JSON is cut off`);
}

function aroundIn(wrapper: object = {}): Around {
  const exclusion = exclusionOf(Object.entries(wrapper));
  return {
    user: ownerIn(wrapper),
    owner: ownerWithin(wrapper),
    chat: chatNameIn(wrapper),
    at: creationOf(wrapper),
    exclusion,
  };
}

/** What a wrapper says of the records in one of its lists, if that is streamed. Beside a record's own text, none is. */
function aroundList(root: object | undefined, key: unknown, first: unknown): Around | undefined {
  // A long chat has to be, and can be once its name is known.
  const isChat = key === "messages" && chatNameIn(root ?? {}) && isPlainObject(first) && messageIn(first)?.product;
  return (isChat || STREAMED.has(String(key))) && !hasOwnText(Object.keys(root ?? {})) ? aroundIn(root) : undefined;
}

function checkSize(size: typeof NO_SIZE, line: number): void {
  for (const unit of ["characters", "values"] as const) {
    if (size[unit] <= RECORD_LIMITS[unit]) continue;
    const found = `one record exceeds the limit of ${RECORD_LIMITS[unit]} ${unit}`;
    throw new AnnalistError("too_large", `line ${line}: ${found}; save what it holds as a list or as JSON Lines`);
  }
}

/** Beside a list, `message` is an API's word on how the call went. */
function hasOwnText(columns: string[]): boolean {
  return namesText(columns.filter((name) => name !== "message"));
}

function checkVersion(root: Record<string, unknown> | undefined): void {
  if (root?.annalist === SNAPSHOT.annalist && (root.version ?? SNAPSHOT.version) !== SNAPSHOT.version) {
    throw newerSnapshot(root.version);
  }
}
