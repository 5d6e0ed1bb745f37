import type { Draft, Erasure, Output, Request, Step, WriteOptions, Written } from "@annalist/core";
import type { Projectors } from "../project/projectors.ts";
import type { Outcome } from "./command.ts";
import type { Writer } from "./writer.ts";

type Write =
  "remember" | "rememberMany" | "observe" | "revise" | "forget" | "reinstate" | "erase" | "eraseAll" | "markUsed";
type Commands = { [Name in Write]: (space: string, request: Request<Name>) => Promise<Output<Name>> };

/** Each write operation as steps for the writer, and their outcomes as its result. */
export function commands(writer: Writer, projectors: Projectors): Commands {
  const one = async (space: string, step: Step, options: WriteOptions): Promise<Outcome> =>
    (await writer.submit(space, { steps: [step], options })).outcomes[0] as Outcome;

  const many = async (space: string, drafts: Draft[], options: WriteOptions): Promise<Output<"rememberMany">> => {
    const steps = drafts.map((draft): Step => ({ type: "remember", draft }));
    const { outcomes, revision } = await writer.submit(space, { steps, options });
    return { results: outcomes.map(written), revision };
  };

  const erase = async (space: string, step: Step, options: WriteOptions): Promise<Erasure> => {
    const outcome = await one(space, step, options);
    // Projecting the event is what destroys the keys, so an erasure cut short here is finished by the next catch-up.
    await projectors.memories(space);
    await projectors.search(space);
    const erased = outcome.type === "erased" ? outcome.ids.length : outcome.type === "cleared" ? outcome.count : 0;
    return { erased, revision: outcome.revision, recordedAt: outcome.recordedAt };
  };

  return {
    remember: (space, { memory, ...options }) => one(space, { type: "remember", draft: memory }, options).then(written),
    rememberMany: (space, { memories, ...options }) => many(space, memories, options),
    observe: (space, { session, messages, ...options }) =>
      many(
        space,
        messages.map(({ at, ...turn }) => ({ ...turn, kind: "episodic", session, validFrom: at })),
        options,
      ),
    revise: (space, { id, patch, ...options }) => one(space, { type: "revise", id, patch }, options).then(written),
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
