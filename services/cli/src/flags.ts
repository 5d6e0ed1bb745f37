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

export const AS_OF = flag("--as-of <revision|time>", "answer from what had been written by then");
export const VALID_AT = flag("--valid-at <time>", "answer with what was true then");
export const KIND = flag("--kind <kind>", "only this kind; repeat for more", repeated);
export const SESSION = flag("--session <name>", "only this session");
export const STATUS = flag(
  "--status <status>",
  "active, superseded or forgotten; repeat for more, or give all for every memory held",
  (value, earlier: string | string[] = []) => (value === "all" ? value : [earlier, value].flat()),
);
export const SOURCES = flag("--sources", "also the turns that it came from");
export const DRY_RUN = flag("--dry-run", "show what would be done, and do nothing");
export const EXPECTED_REVISION = flag("--expected-revision <n>", "refuse unless the space is at this revision", number);

export const SCOPE_FLAGS = [
  flag("--prefix <space>", "only this space and those under it"),
  flag("--space <space>", "only this space"),
];
export const JOB_FLAGS = [flag("--actor <name>", "who is writing"), flag("--reason <text>", "why, for the history")];
export const WRITE_FLAGS = [
  ...JOB_FLAGS,
  flag("--idempotency-key <key>", "makes a retry return the first result"),
  EXPECTED_REVISION,
];
export const CHANGE_FLAGS = [
  ...WRITE_FLAGS,
  flag("--expected-version <n>", "refuse unless the memory is at this version", number),
];

/** What memories, turns and documents all take. */
export const LABEL_FLAGS = [
  flag("--tag <tag>", "a tag; repeat for more", repeated),
  flag("--metadata <json>", "an object of your own", json),
  flag("--source <json>", '{"reference":…,"trust":"trusted" or "untrusted"}', json),
];
/** What both memories and turns take. */
export const MESSAGE_FLAGS = [
  ...LABEL_FLAGS,
  flag("--speaker <name>", "who said it"),
  flag("--role <role>", "such as user or assistant"),
  flag("--importance <0..1>", "how much it matters", number),
];
export const MEMORY_FLAGS = [
  ...MESSAGE_FLAGS,
  flag("--kind <kind>", "semantic, episodic, procedural, knowledge or state"),
  flag("--value <json>", "an exact value", json),
  flag("--relation <json>", '{"subject":…,"predicate":…,"object":…}', json),
  flag("--confidence <0..1>", "how sure it is", number),
  flag("--pinned", "pin it"),
  flag("--valid-from <time>", "when it became true"),
  flag("--valid-to <time>", "when it stopped being true"),
  flag("--expires-at <time>", "when to stop using it"),
  flag("--derived-from <id>", "a memory it was made from; repeat for more", repeated),
];

export const FILTER_FLAGS = [
  flag("--tag <tag>", "only with this tag; repeat to require more", repeated),
  flag("--metadata <json>", 'only matching metadata, such as {"n":{"gte":10}}', json),
  flag("--from <time>", "only those valid from this time or later"),
  flag("--to <time>", "only those valid from before this time"),
];

export const CURSOR = flag("--cursor <cursor>", "go on from the page that gave this");
export const PAGE_FLAGS = [
  flag("--limit <n>", "only this many, and a cursor for the rest (default: all)", number),
  CURSOR,
];
export const ORDER = flag("--order <order>", "oldest or newest first (default: oldest)");
