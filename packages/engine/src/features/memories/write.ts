import {
  compact,
  type Draft,
  effectsOf,
  type Output,
  type Request,
  type Screened,
  type Standing,
  type Step,
  screen,
  unlessEmpty,
  type WriteOptions,
  type Written,
} from "@annalist/core";
import { type Context, type Handlers, type Outcome, quoted, read, type Stream, tryStep } from "../../kernel/index.ts";

/** Each write as steps for the writer, and their outcomes as its result. */
export const writeHandlers = {
  remember(context, space, { memory, ...options }) {
    const { value: draft, redacted } = screen(context.secrets, memory, "refuse", "memory");
    return write(context, space, { type: "remember", draft }, options, redacted);
  },
  rememberMany(context, space, { memories, ...options }) {
    const drafts = memories.map((memory, index) => screen(context.secrets, memory, "refuse", `memories.${index}`));
    return rememberAll(context, space, drafts, options);
  },
  async revise(context, space, { id, patch, dryRun, ...options }) {
    const { value, redacted } = screen(context.secrets, { patch }, "refuse");
    const step: Step = { type: "revise", id, ...value };
    if (!dryRun) return write(context, space, step, options, redacted);
    const reader = await read(context, space);
    const { data } = await tryStep(context, reader, step, options);
    return { ...written({ ...data, revision: reader.revision, recordedAt: reader.snapshot.at }, redacted), dryRun };
  },
  saveCheckpoint(context, space, { key, value, session, ...options }) {
    const screened = screen(context.secrets, { key, value, session }, "refuse");
    return write(context, space, { type: "checkpoint", ...screened.value }, options, screened.redacted);
  },
  merge(context, space, { memories, keep, text, ...options }) {
    const { value, redacted } = screen(context.secrets, { text }, "refuse");
    return write(context, space, { type: "merge", memories, keep, ...value }, options, redacted);
  },
  forget,
  async reinstate({ submit }, space, { id, key, sources, ...options }) {
    const [outcome] = (await submit(space, { steps: [{ type: "reinstate", id, key, sources }], options })).outcomes;
    return compact({ ...written(outcome as Outcome), reinstated: othersIn(outcome, ({ forgotten }) => !forgotten) });
  },
  async reject({ submit }, space, { id, key, ...options }) {
    const [outcome] = (await submit(space, { steps: [{ type: "reject", id, key }], options })).outcomes;
    const result = written(outcome as Outcome);
    if (result.outcome === "unchanged") return result;
    return compact({ ...result, outcome: "rejected", restored: othersIn(outcome, ({ forgotten }) => !forgotten) });
  },
} satisfies Partial<Handlers>;

async function forget(
  context: Context,
  space: Stream,
  { id, key, sources, alone, dryRun, ...options }: Request<"forget">,
): Promise<Output<"forget">> {
  const step: Step = { type: "forget", id, key, sources, alone };
  const resultOf = (outcome: Outcome): Output<"forget"> => {
    const [forgotten, shortened] = [true, undefined].map((is) =>
      othersIn(outcome, ({ forgotten }) => forgotten === is),
    );
    return compact({ ...written(outcome), forgotten, shortened });
  };
  if (!dryRun) return resultOf((await context.submit(space, { steps: [step], options })).outcomes[0] as Outcome);

  const reader = await read(context, space);
  const { data, passages } = await tryStep(context, reader, step, options);
  const ids = effectsOf(data).standings?.flatMap(({ id, forgotten }) => (forgotten ? id : [])) ?? [];
  const preview = compact({ memories: await quoted(reader, ids), passages });
  return { ...resultOf({ ...data, revision: reader.revision, recordedAt: reader.snapshot.at }), dryRun, preview };
}

async function write(
  { submit }: Context,
  space: Stream,
  step: Step,
  options: WriteOptions,
  redacted?: string[],
): Promise<Written> {
  const { outcomes } = await submit(space, { steps: [step], options });
  return written(outcomes[0] as Outcome, redacted);
}

/** The other memories that an outcome leaves in some standing, if there are any. */
function othersIn(outcome: Outcome | undefined, isWanted: (standing: Standing) => boolean): string[] | undefined {
  const [, ...others] = (outcome && effectsOf(outcome).standings) ?? [];
  return unlessEmpty(others.filter(isWanted).map(({ id }) => id));
}

export async function rememberAll(
  { submit }: Context,
  space: Stream,
  drafts: Screened<Draft>[],
  options: WriteOptions,
): Promise<Output<"rememberMany">> {
  const steps = drafts.map(({ value: draft }): Step => ({ type: "remember", draft }));
  const { outcomes, revision } = await submit(space, { steps, options });
  return { results: outcomes.map((outcome, index) => written(outcome, drafts[index]?.redacted)), revision };
}

export function written(outcome: Outcome, redacted?: string[]): Written {
  const { id, revision, recordedAt } = outcome;
  const state = outcome.state === "current" || outcome.state === "forgotten" ? undefined : outcome.state;
  const result = (version: number, outcome: Written["outcome"]): Written =>
    compact({ id, version, revision, recordedAt, outcome, state, redacted });
  switch (outcome.type) {
    case "confirmed":
      return result(outcome.version, "unchanged");
    case "remembered":
      return result(outcome.standings[0].version, outcome.standings.length > 1 ? "superseded" : "created");
    case "revised":
    case "forgotten":
    case "reinstated":
      return result(outcome.standings[0].version, outcome.type);
    default:
      outcome.type satisfies "erased" | "lost" | "cleared" | "recalled" | "used";
      throw new TypeError(`a write to one memory came to ${outcome.type}`);
  }
}
