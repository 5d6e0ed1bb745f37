import { type Command, InvalidArgumentError } from "commander";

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

export const AS_OF = ["--as-of <revision|time>", "answer from what had been written by then"] as const;
export const VALID_AT = ["--valid-at <time>", "answer with what was true then"] as const;

export const EXPECTED_REVISION = [
  "--expected-revision <n>",
  "refuse unless the space is at this revision",
  number,
] as const;

export function scopeFlags(command: Command): Command {
  return command
    .option("--prefix <space>", "only this space and those under it")
    .option("--space <space>", "only this space");
}

export function jobFlags(command: Command): Command {
  return command.option("--actor <name>", "who is writing").option("--reason <text>", "why, for the history");
}

export function writeFlags(command: Command): Command {
  return jobFlags(command)
    .option("--idempotency-key <key>", "makes a retry return the first result")
    .option(...EXPECTED_REVISION);
}

export function changeFlags(command: Command): Command {
  return writeFlags(command).option("--expected-version <n>", "refuse unless the memory is at this version", number);
}

/** What memories, turns and documents all take. */
export function labelFlags(command: Command): Command {
  return command
    .option("--tag <tag>", "a tag; repeat for more", repeated)
    .option("--metadata <json>", "an object of your own", json)
    .option("--source <json>", '{"reference":…,"trust":"trusted" or "untrusted"}', json);
}

/** What both memories and turns take. */
export function messageFlags(command: Command): Command {
  return labelFlags(command)
    .option("--speaker <name>", "who said it")
    .option("--role <role>", "such as user or assistant")
    .option("--importance <0..1>", "how much it matters", number);
}

export function memoryFlags(command: Command): Command {
  return messageFlags(command)
    .option("--kind <kind>", "semantic, episodic, procedural, knowledge or state")
    .option("--value <json>", "an exact value", json)
    .option("--relation <json>", '{"subject":…,"predicate":…,"object":…}', json)
    .option("--confidence <0..1>", "how sure it is", number)
    .option("--pinned", "pin it")
    .option("--valid-from <time>", "when it became true")
    .option("--valid-to <time>", "when it stopped being true")
    .option("--expires-at <time>", "when to stop using it")
    .option("--derived-from <id>", "a memory it was made from; repeat for more", repeated);
}

export function searchFlags(command: Command, session = "only this session"): Command {
  return command
    .option(...AS_OF)
    .option(...VALID_AT)
    .option("--kind <kind>", "only this kind; repeat for more", repeated)
    .option("--session <name>", session)
    .option("--tag <tag>", "only with this tag; repeat to require more", repeated)
    .option("--metadata <json>", 'only matching metadata, such as {"n":{"gte":10}}', json)
    .option("--from <time>", "only those valid from this time or later")
    .option("--to <time>", "only those valid from before this time");
}
