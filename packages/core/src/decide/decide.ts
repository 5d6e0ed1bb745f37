import { AnnalistError, quote } from "../model/errors.ts";
import type { Decision, Standing, Trace } from "../model/event.ts";
import { compact } from "../model/fields.ts";
import { canonical } from "../model/json.ts";
import { millis } from "../model/time.ts";
import type { Version } from "../model/version.ts";
import { bumpVersion, confirm, type DecisionContext, markForgotten } from "./decision.ts";
import { absentFrom, erasedBy, toggledBy, walked } from "./lineage.ts";
import { merged } from "./merge.ts";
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
    case "restore":
      return restore(state.get(step.id, "id"), step.to);
    case "revise":
      return revise(state, state.get(step.id, "id"), step.patch);
    case "forget":
    case "reinstate":
      return setForgotten(state.get(step.id, "id"), walked(toggledBy(state, step)).slice(1), step.type === "forget");
    case "erase":
      return erase(state, step, context);
    case "eraseAll":
      return { data: { type: "cleared", id: context.newId(), count: state.count() } };
    case "recordLoss":
      return { data: { type: "lost", id: context.newId(), ids: step.ids } };
    case "trace":
      return recordTrace(state, step.id, step.ids, step.trace);
    case "markUsed":
      return markUsed(state, step.ids, step.trace, context);
  }
}

function setForgotten(version: Version, others: Version[], forgotten: boolean): Decision {
  const { standing } = version;
  const following = markForgotten(others, forgotten);
  if ((standing.forgotten ?? false) === forgotten && following.length === 0) return confirm(version);
  const own = bumpVersion(standing, { forgotten: forgotten || undefined });
  return { data: { type: forgotten ? "forgotten" : "reinstated", id: standing.id, standings: [own, ...following] } };
}

/** Puts a memory back as it was. One that did not exist then is forgotten, and gives its key back to the holder before it. */
function restore(version: Version, to: Pick<Version, "standing" | "content"> | undefined): Decision {
  const { standing: old, session, derivedFrom } = version;
  const vacating = version.content.key === undefined ? {} : { validTo: old.validFrom };
  const { content, standing: then } = to ?? {
    content: version.content,
    standing: { ...old, ...vacating, forgotten: true as const },
  };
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
function recordTrace(state: State, id: string, returned: string[], trace: Trace): Decision {
  const ids = returned.filter((id) => state.find(id));
  return { data: { type: "recalled", id, ids }, trace: ids.length === returned.length ? trace : undefined };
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

/** An id may be a trace's. Erasing what is erased already is no error. */
function erase(state: State, step: Step & { type: "erase" }, { newId }: DecisionContext): Decision {
  const traces = new Set(step.ids.filter((id) => !state.find(id) && !state.event(need.erasure(id))));
  for (const id of traces) if (!state.event(need.trace(id))) state.get(id, "id");
  const memories = walked(erasedBy(state, step)).map(({ standing }) => standing.id);
  // These have no content now, but their keys may turn up.
  const lost = absentFrom(state, step).filter((id) => state.event(need.erasure(id))?.type === "lost");
  return { data: { type: "erased", id: newId(), ids: [...memories, ...lost, ...traces] } };
}
