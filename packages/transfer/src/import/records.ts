import { AnnalistError, isPlainObject, messageOf } from "@annalist/core";
import { JSONParser } from "@streamparser/json";
import { SNAPSHOT } from "../table.ts";
import { FORMATS } from "./formats/index.ts";
import type { Item, Reading } from "./reading.ts";
import { isSnapshotRow, namesText, Rows } from "./rows.ts";
import { newerSnapshot } from "./tables.ts";

/** The lists that are read a record at a time, as the outermost one is. */
const STREAMED = new Set(["conversations", "memories", "results", "edges", "episodes", "items", "records"]);
/** Those that are a record's own in some format, and so are looked into only if no format knows the record. */
const WRAPPED = ["messages", "facts", "data", "input"];
const RECORD_LENGTH = 100_000_000;

/** The items of JSON or JSON Lines. `found` is told the name of each format that knows a record. */
export async function* jsonItems(
  text: AsyncIterable<string>,
  reading: Reading,
  plain: boolean,
  found: (format: string) => void,
): AsyncGenerator<Item> {
  const rows = new Rows(reading);

  function* itemsOf(record: unknown, depth = 0): Generator<Item> {
    const columns = isPlainObject(record) ? Object.keys(record) : [];
    for (const { name, read } of columns.length === 0 || isSnapshotRow(columns) ? [] : FORMATS) {
      const items = read(record, reading);
      if (!items) continue;
      found(name);
      return yield* items;
    }
    const inner = isPlainObject(record)
      ? [...WRAPPED, ...STREAMED].map((name) => record[name]).filter(Array.isArray)
      : [record].filter(Array.isArray);
    if (inner.length > 0 && depth < 3 && !isSnapshotRow(columns)) {
      reading.nextConversation();
      for (const each of inner.flat()) yield* itemsOf(each, depth + 1);
    } else if (plain && (typeof record === "string" || namesText(columns))) {
      found(isSnapshotRow(columns) ? "annalist-snapshot" : "json");
      yield* rows.add(Object.entries(typeof record === "string" ? { text: record } : (record as object)), false);
    } else reading.skip("a record of no known form");
  }

  let number = 0;
  for await (const { value, wrapper } of recordsIn(text)) {
    if (!wrapper) {
      reading.place = `record ${++number}`;
      yield* itemsOf(value);
      continue;
    }
    const { annalist, next, results } = value as Record<string, unknown>;
    if (annalist === SNAPSHOT.annalist) found("annalist-snapshot");
    if (typeof next === "string")
      reading.warn("This is one page of a longer list. Save and import the other pages too.");
    else if (results && next === undefined && number === 20)
      reading.warn("Mem0 gives 20 rows unless it is asked for more, so some may be missing.");
  }
  rows.end();
}

/** Each element of the outermost list or of a streamed one, and each value that has none. What was around them is a `wrapper`. */
async function* recordsIn(
  text: AsyncIterable<string> | string[],
  encoded = false,
): AsyncGenerator<{ value: unknown; wrapper?: boolean }> {
  const parser = new JSONParser({ separator: "" });
  const ready: { value: unknown; wrapper?: boolean; whole?: boolean }[] = [];
  let [pending, line, streamed, open] = [0, 1, false, false];
  parser.onToken = () => {
    open = true;
  };
  parser.onValue = ({ value, parent, stack }) => {
    const root = (stack.length === 0 ? value : stack[1]?.value) as Record<string, unknown> | undefined;
    if (stack.length === 0) {
      checkVersion(root);
      if (!Array.isArray(value))
        ready.push({ value, wrapper: streamed || root?.annalist === SNAPSHOT.annalist, whole: true });
      [streamed, open] = [false, false];
    } else if (
      Array.isArray(parent) &&
      (stack.length === 1 || (stack.length === 2 && isStreamed(root, stack[1]?.key)))
    ) {
      checkVersion(root);
      ready.push({ value });
      parent.length = 0;
      streamed = true;
    }
  };

  const feed = (piece: string): void => {
    try {
      parser.write(piece);
    } catch (cause) {
      if (cause instanceof AnnalistError) throw cause;
      throw new AnnalistError(
        "invalid",
        `line ${line}: is not JSON (${messageOf(cause)
          .replace(/ at (chunk )?position.*| in state.*/s, "")
          .slice(0, 40)})`,
        { cause },
      );
    }
  };
  for await (const piece of text) {
    // A line at a time, so that an error can name its own.
    for (const part of piece.split(/(?<=\n)/)) {
      feed(part);
      if (part.endsWith("\n")) line++;
    }
    pending = ready.length > 0 ? 0 : pending + piece.length;
    if (pending > RECORD_LENGTH)
      throw new AnnalistError("too_large", `line ${line}: one record passes the limit of ${RECORD_LENGTH} characters`);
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

/** A Graphiti edge and a row of ours have lists under such names too, but never before they have named themselves. */
function isStreamed(root: Record<string, unknown> | undefined, key: unknown): boolean {
  return STREAMED.has(String(key)) && !(root && ("uuid" in root || "fact" in root || "text" in root));
}

function checkVersion(root: Record<string, unknown> | undefined): void {
  if (root?.annalist === SNAPSHOT.annalist && (root.version ?? SNAPSHOT.version) !== SNAPSHOT.version)
    throw newerSnapshot(root.version);
}
