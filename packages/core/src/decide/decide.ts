import { AnnalistError, quote } from "../model/errors.ts";
import type { Decision, Standing } from "../model/event.ts";
import { compact } from "../model/fields.ts";
import { canonical } from "../model/json.ts";
import { millis } from "../model/time.ts";
import type { Version } from "../model/version.ts";
import { bumpVersion, confirm, type DecisionContext, withCauses } from "./decision.ts";
import { erase, erasedBy } from "./erase.ts";
import { forget, reinstate, stillHeld } from "./forget.ts";
import { walked } from "./lineage.ts";
import { merged } from "./merge.ts";
import { reject } from "./reject.ts";
import { remember } from "./remember.ts";
import { revise } from "./revise.ts";
import { need, type State } from "./state.ts";
import { checkpointOf, type Step } from "./step.ts";

export function decide(state: State, step: Step, context: DecisionContext): Decision {
  switch (step.type) {
    case "remember":
      return remember(state, step.draft, context);
    case "merge":
      return remember(state, merged(state, step, context.now), context);
    case "checkpoint": {
      const { key, value, session } = step;
      const saved = checkpointOf(state, key, context.now);
      if (saved) return revise(state, saved, { value });
      // It goes on from the version of one that was forgotten, so that a stale saver cannot take it for its own.
      const versions = state.holders(key, millis(context.now)).map(({ version }) => version.standing.version);
      return remember(state, { kind: "state", key, value, session }, context, Math.max(0, ...versions) + 1);
    }
    case "confirm":
      return confirm(state.get(step.id, "id"));
    case "adopt": {
      const { standing, content, session, derivedFrom } = step.memory;
      const origin = compact({ session, derivedFrom });
      return { data: { type: "remembered", id: standing.id, ...origin, standings: [standing] }, content };
    }
    case "restore":
      return restore(state.get(step.id, "id"), step.to);
    case "revise":
      return revise(state, state.get(step.id, "id"), step.patch);
    case "forget":
      return walked(forget(state, step));
    case "reinstate":
      return walked(reinstate(state, step));
    case "reject":
      return walked(reject(state, step, context.now));
    case "erase":
      return erase(walked(erasedBy(state, step)), step, context);
    case "eraseAll":
      return { data: { type: "cleared", id: context.newId(), count: state.count() } };
    case "recordLoss":
      return { data: { type: "lost", id: context.newId(), ids: step.ids } };
    case "trace":
      return recordTrace(state, step);
    case "markUsed":
      return markUsed(state, step.ids, step.trace, context);
  }
}

/** Puts a memory back as it was. One that did not exist then is forgotten, and gives its key back to the holder before it. */
function restore(version: Version, to: Pick<Version, "standing" | "content"> | undefined): Decision {
  const { standing: old, session, derivedFrom } = version;
  const vacating = version.content.key === undefined ? {} : { validTo: old.validFrom };
  const absent = { content: version.content, standing: withCauses({ ...old, ...vacating }, [{ id: old.id }]) };
  const { content, standing: then } = stillHeld(to ?? absent, version);
  const same = canonical(content) === canonical(version.content);
  const standing = { ...then, version: old.version };
  if (same && canonical(standing) === canonical(old)) return confirm(version);
  const standings: [Standing] = [bumpVersion(standing, {})];
  if (same && (!to || standing.forgotten !== old.forgotten)) {
    return { data: { type: standing.forgotten ? "forgotten" : "reinstated", id: old.id, standings } };
  }
  return { data: { type: "revised", id: old.id, ...compact({ session, derivedFrom }), standings }, content };
}

/** A memory may have been erased since the read. Its erasure would have taken the query along, so that is never written. */
function recordTrace(state: State, { id, ids: returned, answer, trace }: Step & { type: "trace" }): Decision {
  const isHeld = (_: unknown, index: number): boolean => state.find(returned[index] as string) !== undefined;
  const ids = returned.filter(isHeld);
  const left = answer && compact({ ...answer, scores: answer.scores?.filter(isHeld) });
  return {
    data: compact({ type: "recalled", id, ids, answer: left }),
    trace: ids.length === returned.length ? trace : undefined,
  };
}

function markUsed(state: State, named: string[], trace: string | undefined, { newId }: DecisionContext): Decision {
  const ids = [...new Set(named)].map((target) => state.get(target, "ids").standing.id);
  if (trace !== undefined) {
    const traced = state.event(need.trace(trace));
    if (traced?.type !== "recalled")
      throw new AnnalistError("not_found", `trace: this space has no trace ${quote(trace)}`);
    const unreturned = ids.find((target) => !traced.ids.includes(target));
    if (unreturned) {
      const help = "mark it without the trace";
      throw new AnnalistError("invalid", `ids: the trace ${trace} did not return ${unreturned}; ${help}`);
    }
  }
  return { data: compact({ type: "used", id: newId(), ids, trace }) };
}
