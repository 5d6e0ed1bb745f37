import {
  byteLength,
  checkCommandSize,
  checkRevision,
  checkVersion,
  clip,
  type Decision,
  decide,
  type Preview,
  passagesTaken,
  type State,
  type Step,
  unlessEmpty,
  type WriteOptions,
} from "@annalist/core";
import { newId } from "../log/random.ts";
import type { Reader, ReaderSource } from "../reader/reader.ts";
import { loadState } from "./load-state.ts";

/** Decides steps as the writer would, and writes nothing. */
export interface DryRun {
  state: State;
  decide(step: Step): Decision;
  /** Lets the later steps see a decision. */
  accept(decision: Decision): void;
}

const QUOTED_LENGTH = 200;

/** Decides one step as the writer would under these options, with the passages that it would take. */
export async function tryStep(
  source: ReaderSource,
  reader: Reader,
  step: Step,
  { expectedRevision, expectedVersion }: WriteOptions,
): Promise<Decision & Pick<Preview, "passages">> {
  checkCommandSize(byteLength(step));
  const { state, decide } = await startDryRun(source, reader, [step]);
  checkRevision(reader.space.name, reader.revision, expectedRevision);
  if (expectedVersion !== undefined) checkVersion(state, step, expectedVersion, reader.snapshot.at);
  const decision = decide(step);
  return { ...decision, passages: unlessEmpty(passagesTaken(state, decision)) };
}

/** Some memories, or all, as a preview lists them. */
export async function quoted(reader: Reader, ids: string[] | undefined): Promise<Preview["memories"]> {
  const memories: Preview["memories"] = [];
  for await (const { standing, content } of reader.select({ ids })) {
    memories.push({ id: standing.id, kind: content.kind, text: clip(content.text, QUOTED_LENGTH) });
  }
  return memories;
}

/** `steps` are all those that may be tried. */
export async function startDryRun(source: ReaderSource, { space, snapshot }: Reader, steps: Step[]): Promise<DryRun> {
  const { revision, at: now } = snapshot;
  const state = await loadState(source, space, steps, snapshot, async () => revision);
  return {
    state,
    decide: (step) => decide(state, step, { now, newId: () => newId(now) }),
    accept(decision) {
      for (const each of [...(decision.companions ?? []), decision]) state.fold(each, { revision, recordedAt: now });
    },
  };
}
