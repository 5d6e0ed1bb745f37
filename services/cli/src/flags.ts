import { InvalidArgumentError, Option } from "commander";

// Flags that several commands share. Each is named as the library's option is, and the library validates it.

export function number(text: string): number {
  if (text.trim() === "" || !Number.isFinite(Number(text))) throw new InvalidArgumentError("It must be a number.");
  return Number(text);
}

export function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError("It must be JSON.");
  }
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function flag<T>(usage: string, description: string, parse?: (text: string, earlier: T) => T): Option {
  return parse ? new Option(usage, description).argParser(parse) : new Option(usage, description);
}

export const TIME_ZONE = flag(
  "--time-zone <zone>",
  "the zone of dates, such as Europe/Paris (default: the user's own)",
);
export const AS_OF = [flag("--as-of <revision|time>", "read the store as it was at this revision or time"), TIME_ZONE];
export const VALID_AT = flag("--valid-at <time>", "use the memories that were true at this time");
export const KIND = flag(
  "--kind <kind>",
  "only semantic, episodic, procedural, knowledge or state; repeat for more",
  repeated,
);
export const SESSION = flag("--session <name>", "only this session");
export const STATUS = flag(
  "--status <status>",
  "active (the default), superseded or forgotten; repeat for more. all is every memory, even expired and future ones",
  (value, earlier: string | string[] = []) => (value === "all" ? value : [earlier, value].flat()),
);
export const SOURCES = flag("--sources", "do the same to the conversation turns that the memory was derived from");
export const DRY_RUN = flag("--dry-run", "show what would be done, without changing anything");
export const EXPECTED_REVISION = flag("--expected-revision <n>", "fail unless the space is at this revision", number);

export const SCOPE_FLAGS = [
  flag("--prefix <space>", "only this space and those under it"),
  flag("--space <space>", "only this space"),
];
export const JOB_FLAGS = [
  flag("--actor <name>", "who is making the change; recorded in the history"),
  flag("--reason <text>", "why the change is made; recorded in the history"),
];
export const WRITE_FLAGS = [
  ...JOB_FLAGS,
  flag("--idempotency-key <key>", "a retry with the same key returns the first result and writes nothing"),
  EXPECTED_REVISION,
];
export const CHANGE_FLAGS = [
  ...WRITE_FLAGS,
  flag("--expected-version <n>", "fail unless the memory is at this version", number),
];

/** What memories, turns and documents all take. */
export const LABEL_FLAGS = [
  flag("--tag <tag>", "a tag; repeat for more", repeated),
  flag("--metadata <json>", "any JSON object, which reads can filter by", json),
  flag("--source <json>", 'where it came from: {"reference":…,"trust":"trusted" or "untrusted"}', json),
];
/** What both memories and turns take. */
export const MESSAGE_FLAGS = [
  ...LABEL_FLAGS,
  flag("--speaker <name>", "who said it"),
  flag("--role <role>", "the speaker's role, such as user or assistant"),
  flag("--importance <0..1>", "a more important memory ranks higher (default: 0.5)", number),
];
export const MEMORY_FLAGS = [
  ...MESSAGE_FLAGS,
  flag(
    "--kind <kind>",
    "semantic (a fact; the default), episodic (an event), procedural (a how-to), knowledge (a document) or state (never recalled)",
  ),
  flag("--value <json>", "a JSON value to store with the text, or instead of it", json),
  flag("--relation <json>", 'a link between two entities: {"subject":…,"predicate":…,"object":…}', json),
  flag("--confidence <0..1>", "how sure you are that it is true", number),
  flag("--pinned", "put it first in the profile, and exempt it from retention rules"),
  flag("--valid-from <time>", "when it became true"),
  flag("--valid-to <time>", "when it stopped being true"),
  flag("--expires-at <time>", "when reads stop returning it"),
  flag("--derived-from <id>", "a memory that it was derived from, and is erased with; repeat for more", repeated),
];

export const FILTER_FLAGS = [
  flag("--tag <tag>", "only with this tag; repeat to require more", repeated),
  flag("--metadata <json>", 'only matching metadata, such as {"n":{"gte":10}}', json),
  flag("--from <time>", "only memories that became true at this time or later"),
  flag("--to <time>", "only memories that became true before this time"),
];

export const CURSOR = flag("--cursor <cursor>", "continue from the cursor that the previous page printed");
export const PAGE_FLAGS = [
  flag("--limit <n>", "show one page of this size, and the cursor for the next (default: all)", number),
  CURSOR,
];
export const ORDER = flag("--order <order>", "which come first: oldest or newest (default: oldest)");
