import {
  type CommandName,
  compact,
  type Draft,
  type Erasure,
  type Output,
  type Request,
  type Screened,
  type Step,
  screen,
  type WriteOptions,
  type Written,
} from "@annalist/core";
import type { ReadContext } from "../read/snapshot.ts";
import type { Outcome } from "./command.ts";
import type { Writer } from "./group-commit.ts";

type Commands = { [Name in CommandName]: (space: string, request: Request<Name>) => Promise<Output<Name>> };

/** Each write operation as steps for the writer, and their outcomes as its result. */
export function commands(writer: Writer, { projections, secrets }: ReadContext): Commands {
  const one = async (space: string, step: Step, options: WriteOptions): Promise<Outcome> =>
    (await writer.submit(space, { steps: [step], options })).outcomes[0] as Outcome;

  /** For a step that brings content. `given` has the names that the caller used, for a refusal to cite. */
  const screened = async <T>(
    space: string,
    given: T,
    stepOf: (given: T) => Step,
    options: WriteOptions,
  ): Promise<Written> => {
    const { value, redacted } = screen(secrets, given, "refuse");
    return compact({ ...written(await one(space, stepOf(value), options)), redacted });
  };

  const many = async (
    space: string,
    drafts: Screened<Draft>[],
    options: WriteOptions,
  ): Promise<Output<"rememberMany">> => {
    const steps = drafts.map(({ value: draft }): Step => ({ type: "remember", draft }));
    const { outcomes, revision } = await writer.submit(space, { steps, options });
    const results = outcomes.map((it, index) => compact({ ...written(it), redacted: drafts[index]?.redacted }));
    return { results, revision };
  };

  const erase = async (space: string, step: Step, options: WriteOptions): Promise<Erasure> => {
    const outcome = await one(space, step, options);
    // Projecting the event is what destroys the keys, so an erasure cut short here is finished by the next catch-up.
    await projections.index(space);
    const erased = outcome.type === "erased" ? outcome.ids.length : outcome.type === "cleared" ? outcome.count : 0;
    return { erased, revision: outcome.revision, recordedAt: outcome.recordedAt };
  };

  return {
    remember: (space, { memory, ...options }) =>
      screened(space, { memory }, ({ memory: draft }) => ({ type: "remember", draft }), options),
    rememberMany: (space, { memories, ...options }) =>
      many(
        space,
        memories.map((memory, index) => screen(secrets, memory, "refuse", `memories.${index}`)),
        options,
      ),
    observe: (space, { session, messages, ...options }) =>
      many(
        space,
        messages.map(({ at, ...turn }) =>
          screen(secrets, { ...turn, kind: "episodic", session, validFrom: at }, "redact"),
        ),
        options,
      ),
    revise: (space, { id, patch, ...options }) =>
      screened(space, { patch }, (given) => ({ type: "revise", id, ...given }), options),
    saveCheckpoint: (space, { key, value, session, ...options }) =>
      screened(space, { key, value, session }, (given) => ({ type: "checkpoint", ...given }), options),
    merge: (space, { memories, keep, text, ...options }) =>
      screened(space, { text }, (given) => ({ type: "merge", memories, keep, ...given }), options),
    forget: (space, { id, ...options }) => one(space, { type: "forget", id }, options).then(written),
    reinstate: (space, { id, ...options }) => one(space, { type: "reinstate", id }, options).then(written),
    erase: (space, { ids, ...options }) => erase(space, { type: "erase", ids }, options),
    eraseAll: (space, options) => erase(space, { type: "eraseAll" }, options),
    markUsed: async (space, { ids, trace, ...options }) => {
      const steps: Step[] = ids.length === 0 ? [] : [{ type: "markUsed", ids, trace }];
      return { revision: (await writer.submit(space, { steps, options })).revision };
    },
  };
}

function written(outcome: Outcome): Written {
  const { id, revision, recordedAt } = outcome;
  if (outcome.type === "confirmed") return { id, version: outcome.version, revision, recordedAt, outcome: "unchanged" };
  if (!("standings" in outcome)) throw new TypeError(`a write to one memory came to ${outcome.type}`);
  const [{ version }, superseded] = outcome.standings;
  const remembered = superseded ? "superseded" : "created";
  return { id, version, revision, recordedAt, outcome: outcome.type === "remembered" ? remembered : outcome.type };
}
