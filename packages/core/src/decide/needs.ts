import type { MemoryEvent } from "../model/event.ts";
import { dedupKeys } from "../model/labels.ts";
import { millis } from "../model/time.ts";
import { splitDraft } from "./decide.ts";
import { absentFrom, erasedBy, summariesOf, toggledBy } from "./lineage.ts";
import { type Need, need, type State } from "./state.ts";
import { merged, type Step, targetsOf } from "./step.ts";

// What each step must have loaded to be decided, and which events could change that. Nothing else knows either.

/** The lookups that a step needs, in rounds. Each round is in `state` by the time that the next is asked for. */
export function* needsOf(state: State, step: Step, now: string): Generator<Need[], void> {
  /** A memory may stop holding its key, and then the holder after it is somebody's neighbour. */
  const neighboursOf = (id: string, from?: string): Need[] => {
    const { content, standing } = state.find(id) ?? {};
    return standing && content?.key !== undefined
      ? [need.holders(content.key, millis(from ?? standing.validFrom))]
      : [];
  };

  yield targetsOf(step).map(need.memory);
  switch (step.type) {
    case "remember": {
      const { derivedFrom = [], supersedes = [], expiresAt } = step.draft;
      yield derivedFrom.map(need.memory);
      const { content, origin, validFrom } = splitDraft(state, step.draft, now);
      const at = millis(validFrom);
      const rivals =
        content.key === undefined
          ? dedupKeys(content, origin, expiresAt)
              .slice(-1)
              .map((dedupKey) => need.duplicates(content.text, dedupKey, at))
          : [need.holders(content.key, at)];
      return yield [...rivals, ...supersedes.flatMap((id) => neighboursOf(id))];
    }
    case "merge":
      return yield* needsOf(state, { type: "remember", draft: merged(state, step, now) }, now);
    case "checkpoint":
      return yield [need.holders(step.key, millis(now))];
    case "revise": {
      const { derivedFrom = [], validFrom } = step.patch;
      yield [...derivedFrom.map(need.memory), ...neighboursOf(step.id), ...neighboursOf(step.id, validFrom)];
      yield* summariesOf(state, [state.find(step.id) ?? []].flat());
      return;
    }
    case "forget":
    case "reinstate":
      yield* toggledBy(state, step);
      return;
    case "erase":
      yield step.ids.flatMap((id) => (state.find(id) ? [] : [need.erasure(id), need.trace(id)]));
      yield* erasedBy(state, step);
      return yield absentFrom(state, step).map(need.erasure);
    case "eraseAll":
      return yield [need.count];
    case "markUsed":
      return yield step.trace === undefined ? [] : [need.trace(step.trace)];
    default:
      step.type satisfies "restore" | "trace" | "recordLoss";
  }
}

/** The subjects of the needs whose answers an event may change. One that alters a memory does not say all that it was. */
export function subjectsChangedBy(event: MemoryEvent): string[] | "all" {
  switch (event.type) {
    case "remembered": {
      const content = event.payload?.content;
      if (!content || event.standings.length > 1) return "all";
      return [event.id, content.key ?? content.text, need.count.subject, ...(event.derivedFrom ?? [])];
    }
    case "recalled":
      return [event.id];
    case "confirmed":
    case "used":
      return [];
    case "revised":
    case "forgotten":
    case "reinstated":
    case "erased":
    case "lost":
    case "cleared":
      return "all";
  }
}

/** Whether folding a step into a state keeps all of it true, so that the next command can be decided on the same one. */
export function sharesState({ type }: Step): boolean {
  return type === "remember" || type === "trace";
}
