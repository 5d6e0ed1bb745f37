import { AnnalistError, quote } from "../model/errors.ts";
import type { Trace, TracedAnswer } from "../model/event.ts";
import type { Json } from "../model/json.ts";
import type { Cause, Draft, Patch } from "../model/memory.ts";
import { millis } from "../model/time.ts";
import { isVisible, type Version } from "../model/version.ts";
import type { TextRange } from "../text/quotes.ts";
import type { State } from "./state.ts";

/** One of the two. */
type Subject = { id?: string; key?: string };

/** How much goes with a memory: more than usual with `sources`, and only the summaries that quote it if it goes `alone`. */
export interface Breadth {
  sources?: boolean;
  alone?: boolean;
}

/** One step of a command. Each step decides one event, and perhaps its companions; a batch is many steps. */
export type Step =
  | { type: "remember"; draft: Draft }
  | { type: "merge"; memories: { id: string; version: number }[]; keep: string; text?: string }
  | { type: "checkpoint"; key: string; value: Json; session?: string }
  /** Changes nothing. It is the receipt of a request that had nothing new. */
  | { type: "confirm"; id: string }
  | { type: "revise"; id: string; patch: Patch }
  /** Writes a new memory that a dry run has decided, with its id and its interval. Its command needs a basis. */
  | { type: "adopt"; memory: Pick<Version, "standing" | "content" | "session" | "derivedFrom"> }
  /** With no `to`, the memory did not exist at the time. */
  | { type: "restore"; id: string; to?: Pick<Version, "standing" | "content"> }
  /**
   * With `request`, the memory is a turn in which a person asks for `passages` to be forgotten. One with no range is a
   * whole memory, and one of the request's own turn spares the rest of that turn. Ranges are in a turn's uncut text.
   * With `cause`, they join what an earlier step forgot, and come back with that.
   */
  | ({ type: "forget"; request?: true; cause?: Cause; passages?: ({ id: string } & Partial<TextRange>)[] } & Subject &
      Breadth)
  | ({ type: "reinstate"; sources?: boolean } & Subject)
  | ({ type: "reject" } & Subject)
  /** `old` is for what is erased only for its age. */
  | ({ type: "erase"; ids?: string[]; key?: string; old?: true } & Breadth)
  | { type: "eraseAll" }
  | { type: "recordLoss"; ids: string[] }
  | { type: "trace"; id: string; ids: string[]; answer?: TracedAnswer; trace: Trace }
  | { type: "markUsed"; ids: string[]; trace?: string };

/** The memories that a step acts on by id. */
export function targetsOf(step: Step): string[] {
  switch (step.type) {
    case "remember":
      return step.draft.supersedes ?? [];
    case "merge":
      return step.memories.map(({ id }) => id);
    case "adopt":
    case "checkpoint":
    case "eraseAll":
    case "recordLoss":
      return [];
    case "forget":
      return [...(step.id === undefined ? [] : [step.id]), ...(step.passages ?? []).map(({ id }) => id)];
    case "reinstate":
    case "reject":
      return step.id === undefined ? [] : [step.id];
    case "erase":
      return step.ids ?? [];
    default:
      return "ids" in step ? step.ids : [step.id];
  }
}

/** Refuses a writer that has not seen the latest version of the one memory that its step changes. */
export function checkVersion(state: State, step: Step, expected: number, now: string): void {
  if (step.type === "checkpoint") {
    compareVersion(
      `the checkpoint ${quote(step.key)}`,
      checkpointOf(state, step.key, now)?.standing.version ?? 0,
      expected,
    );
    return;
  }
  const [id, ...others] = targetsOf(step);
  if (id === undefined || others.length > 0) {
    const help =
      "needs exactly one memory to compare with, named by id or in `supersedes`; otherwise use expectedRevision";
    throw new AnnalistError("invalid", `expectedVersion: ${help}`);
  }
  compareVersion(`memory ${id}`, state.get(id, "id").standing.version, expected);
}

/** Refuses a writer that has not seen the latest event of its space. */
export function checkRevision(space: string, revision: number, expected = revision): void {
  if (revision === expected) return;
  throw new AnnalistError("conflict", `${space} is at revision ${revision}, not ${expected}; read it again`);
}

export function compareVersion(what: string, version: number, expected: number): void {
  if (version === expected) return;
  throw new AnnalistError("conflict", `${what} is at version ${version}, not ${expected}; read it again`);
}

/** The checkpoint that holds a key now, if one does. */
export function checkpointOf(state: State, key: string, now: string): Version | undefined {
  const at = millis(now);
  const held = state.holders(key, at).find((span) => isVisible(span, false, { at, ahead: state.ahead }))?.version;
  if (!held || held.content.kind === "state") return held;
  throw new AnnalistError(
    "conflict",
    `key: ${quote(key)} holds memory ${held.standing.id}, which is not a checkpoint; use another key`,
  );
}
