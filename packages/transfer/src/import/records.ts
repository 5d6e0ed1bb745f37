import { AnnalistError, isPlainObject, messageOf } from "@annalist/core";
import { JSONParser, TokenType } from "@streamparser/json";
import { newerSnapshot, SNAPSHOT } from "../table.ts";
import { exclusionOf } from "./exclusion.ts";
import { BUNDLED_FORMATS, FORMATS } from "./formats/index.ts";
import type { ImportContext } from "./import-context.ts";
import { isSnapshotRow, namesText, ownerIn, Rows } from "./rows.ts";
import type { SourceItem } from "./source-item.ts";

/** The lists that are read a record at a time, as the outermost one is. */
const STREAMED = new Set(["conversations", "memories", "results", "edges", "episodes", "items", "records"]);
/** Those that are a record's own in some format, and so are looked into only if no format knows the record. */
const WRAPPED = ["messages", "facts", "data", "input"];
const LISTS = [...WRAPPED, ...STREAMED];
const RECORD_LENGTH = 100_000_000;
const RECORD_DEPTH = 500;

/** What the records around a record say of it. */
type Around = Pick<SourceItem, "exclusion"> & { user?: string };

/** The items of JSON or JSON Lines. `found` is told the name of each format that knows a record. */
export async function* jsonItems(
  text: AsyncIterable<string>,
  context: ImportContext,
  accessory: boolean,
  found: (format: string) => void,
): AsyncGenerator<SourceItem> {
  const rows = new Rows(context);

  /** Each record gives an item or is counted, whatever its reader does. */
  function* itemsOf(record: unknown, around: Around, depth = 0): Generator<SourceItem> {
    const before = context.accounted;
    yield* read(record, around, depth);
    if (context.accounted === before) context.skip("a record with nothing in it to import");
  }

  function* read(record: unknown, around: Around, depth: number): Generator<SourceItem> {
    const fields = isPlainObject(record) ? record : {};
    const columns = Object.keys(fields);
    const own = isSnapshotRow(columns);
    const exclusion = exclusionOf(Object.entries(fields)) ?? around.exclusion;
    for (const format of columns.length === 0 || own ? [] : accessory ? BUNDLED_FORMATS : FORMATS) {
      const items = format.read(record, context);
      if (!items) continue;
      found(format.name);
      for (const item of items)
        yield { ...item, user: item.user ?? around.user, exclusion: item.exclusion ?? exclusion };
      return;
    }
    const inner = Array.isArray(record) ? [record] : LISTS.map((name) => fields[name]).filter(Array.isArray);
    if (inner.length > 0 && depth < 3 && !own && !hasOwnText(columns)) {
      context.nextConversation();
      skipBesideLists(fields);
      for (const each of inner.flat())
        yield* itemsOf(each, { user: ownerIn(fields) ?? around.user, exclusion }, depth + 1);
    } else if (!accessory && (typeof record === "string" || namesText(columns))) {
      found(own ? "annalist-snapshot" : "json");
      const owner = around.user === undefined || ownerIn(fields) !== undefined ? {} : { user: around.user };
      const cells = Object.entries({ ...(typeof record === "string" ? { text: record } : fields), ...owner });
      yield* rows.add(cells, false, exclusion);
    } else context.skip("a record of no known form");
  }

  /** Counts what a wrapper holds beside its lists of records and its owner. */
  function skipBesideLists(wrapper: Record<string, unknown>): void {
    for (const [name, value] of Object.entries(wrapper)) {
      if (Array.isArray(value)) context.skip("a record of no known form", LISTS.includes(name) ? 0 : value.length);
      else if (ownerIn({ [name]: value }) === undefined) context.skipUnread({ [name]: value }, {});
    }
  }

  let number = 0;
  let owned = false;
  for await (const { value, around = {}, wrapper } of recordsIn(text)) {
    if (!wrapper) {
      context.place = `record ${++number}`;
      owned = around.user !== undefined;
      yield* itemsOf(value, around);
      continue;
    }
    const rest = value as Record<string, unknown>;
    if (rest.annalist === SNAPSHOT.annalist) {
      found("annalist-snapshot");
      continue;
    }
    if (!owned && ownerIn(rest) !== undefined) {
      throw new AnnalistError(
        "invalid",
        `${context.place}: the user field comes after the list of records; move it before the list`,
      );
    }
    skipBesideLists(rest);
    for (const [name, list] of Object.entries(rest)) {
      if (LISTS.includes(name) && Array.isArray(list) && list.length > 0) yield* itemsOf(list, aroundIn(rest));
    }
    if (typeof rest.next === "string") {
      context.warn("This is one page of a longer list. Save and import the other pages too.");
    } else if (rest.results && rest.next === undefined && number === 20) {
      context.warn("Mem0 gives 20 rows unless it is asked for more, so some may be missing.");
    }
  }
  rows.end();
}

interface Found {
  value: unknown;
  around?: Around;
  wrapper?: boolean;
  /** Whether nothing was around it. */
  whole?: boolean;
}

/** Each element of the outermost list or of a streamed one, and each value that has none. What was around them is a `wrapper`. */
async function* recordsIn(text: AsyncIterable<string> | string[], encoded = false): AsyncGenerator<Found> {
  const parser = new JSONParser({ separator: "" });
  const ready: Found[] = [];
  let pending = 0;
  let line = 1;
  let depth = 0;
  let streamed = false;
  let open = false;
  parser.onToken = ({ token }) => {
    open = true;
    if (token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) depth++;
    if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) depth--;
    if (depth > RECORD_DEPTH) {
      throw new AnnalistError("too_large", `line ${line}: is nested more than ${RECORD_DEPTH} deep`);
    }
  };
  parser.onValue = ({ value, parent, stack }) => {
    const root = (stack.length === 0 ? value : stack[1]?.value) as Record<string, unknown> | undefined;
    if (stack.length === 0) {
      checkVersion(root);
      if (!Array.isArray(value)) {
        ready.push({ value, wrapper: streamed || root?.annalist === SNAPSHOT.annalist, whole: true });
      }
      streamed = false;
      open = false;
    } else if (
      Array.isArray(parent) &&
      (stack.length === 1 || (stack.length === 2 && isStreamed(root, stack[1]?.key, value)))
    ) {
      checkVersion(root);
      ready.push({ value, around: stack.length === 2 ? aroundIn(root) : {} });
      parent.pop();
      streamed = true;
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
      feed(part);
      if (part.endsWith("\n")) line++;
    }
    pending = ready.length > 0 ? 0 : pending + piece.length;
    if (pending > RECORD_LENGTH) {
      throw new AnnalistError("too_large", `line ${line}: one record exceeds the limit of ${RECORD_LENGTH} characters`);
    }
    for (const record of ready.splice(0)) {
      // Letta and LlamaIndex have saved their JSON inside a JSON string.
      const again = record.whole && !encoded && typeof record.value === "string" && /^\s*[[{]/.test(record.value);
      yield* again ? recordsIn([record.value as string], true) : [record];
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
  return { user: ownerIn(wrapper), exclusion: exclusionOf(Object.entries(wrapper)) };
}

/** A record may have a list under such a name too: of ids, as a Graphiti edge does, or beside its own text. */
function isStreamed(root: object | undefined, key: unknown, element: unknown): boolean {
  return STREAMED.has(String(key)) && isPlainObject(element) && !hasOwnText(Object.keys(root ?? {}));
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
