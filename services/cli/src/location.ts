import { agentsStoreDir, isAgentsSpace, projectOf, userSpace } from "@annalist/agents/places";
import { missingStore } from "@annalist/library/internal";
import type { OptionValues } from "commander";

// Which store and which spaces a command means. Coding agents keep theirs outside the working directory.

export interface Location {
  /** Absent for the library's default. */
  dir?: string;
  /** Set if it is the agents' store, and that is behind a server. */
  isRemote?: boolean;
}

const SPACE_FIELDS = ["space", "spaces", "also", "prefix"];

/** No space can be named `.` or `..`, so those stand for this project's and the user's own. */
export function withFullSpaceNames(input: OptionValues): OptionValues {
  const inFull = (name: unknown): unknown => {
    if (Array.isArray(name)) return name.map(inFull);
    return name === "." ? projectOf(".").space : name === ".." ? userSpace() : name;
  };
  const named = SPACE_FIELDS.filter((field) => field in input);
  return { ...input, ...Object.fromEntries(named.map((field) => [field, inFull(input[field])])) };
}

export function shortSpaceName(name: string): string {
  return name === projectOf(".").space ? "." : name === userSpace() ? ".." : name;
}

export function agentsLocation(): Required<Location> {
  return { dir: agentsStoreDir(), isRemote: Boolean(process.env.ANNALIST_URL) };
}

/** With `orAgents`, a command that names no space means the agents' store if there is no other. */
export function locate(dir: string | undefined, input: OptionValues, orAgents = false): Location {
  if (dir !== undefined) return { dir };
  const [space] = SPACE_FIELDS.flatMap((field) => input[field] ?? []);
  const agents = agentsLocation();
  if (space !== undefined) return isAgentsSpace(space) ? agents : {};
  return orAgents && missingStore() ? agents : {};
}
