import { AnnalistError, quote } from "../model/errors.ts";
import type { Decision, Standing, Trace } from "../model/event.ts";
import { compact } from "../model/fields.ts";
import { canonical } from "../model/json.ts";
import { dedupKeys, dedupKeysOf } from "../model/labels.ts";
import { type Content, type Draft, describe, isUntrusted, type Origin, type Patch } from "../model/memory.ts";
import { end, millis } from "../model/time.ts";
import { spanOf, type Version } from "../model/version.ts";
import { absentFrom, erasedBy, summariesOf, toggledBy, walked } from "./lineage.ts";
import { type Holder, need, type State } from "./state.ts";
import { checkpointOf, merged, type Step } from "./step.ts";

/** What a decision needs from outside: the time, and an id that nothing has yet. */
export interface DecisionContext {
  now: string;
  newId: string;
}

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
      return { data: { type: "cleared", id: context.newId, count: state.count() } };
    case "recordLoss":
      return { data: { type: "lost", id: context.newId, ids: step.ids } };
    case "trace":
      return recordTrace(state, step.id, step.ids, step.trace);
    case "markUsed":
      return markUsed(state, step.ids, step.trace, context);
  }
}

/** A draft, taken apart into what is sealed and what stays clear. Unless it says otherwise, it is as untrusted as any source. */
export function splitDraft(
  state: State,
  draft: Draft,
  now: string,
): { content: Content; origin: Origin; validFrom: string } {
  const { session, derivedFrom, validFrom = now, validTo, expiresAt, supersedes, ...given } = draft;
  const content = compact({ ...given, text: given.text ?? describe(given), kind: given.kind ?? "semantic" });
  const sources = (derivedFrom ?? []).flatMap((id) => state.find(id)?.content ?? []);
  if (!content.source?.trust && sources.some(isUntrusted)) content.source = { ...content.source, trust: "untrusted" };
  return { content, origin: compact({ session, derivedFrom: joined(derivedFrom) }), validFrom };
}

function remember(state: State, draft: Draft, { now, newId: id }: DecisionContext, version = 1): Decision {
  const { content, origin, validFrom } = splitDraft(state, draft, now);
  const { expiresAt } = draft;
  checkInterval(validFrom, draft.validTo);
  for (const source of origin.derivedFrom ?? []) state.get(source, "derivedFrom");

  const start = millis(validFrom);
  const limit = end(draft.validTo);
  const holders = state.holders(content.key, start);
  const held = holders.filter(({ from, to }) => from <= start && start < to).map(({ version }) => version);
  const named = (draft.supersedes ?? []).map((target) => state.get(target, "supersedes"));
  const ended = [...new Set([...held, ...named])].filter(({ standing }) => {
    const { from, to } = spanOf(standing);
    return to > Math.max(from, start);
  });

  const dedupKey = dedupKeys(content, origin, expiresAt).at(-1);
  const rivals =
    dedupKey && content.key === undefined ? state.labelled(need.duplicates(content.text, dedupKey, start)) : held;
  const duplicate = dedupKey && findDuplicate(rivals, dedupKey, start, draft);
  if (duplicate && ended.every((version) => version === duplicate)) return confirm(duplicate);

  const trusted = ended.find(({ content, standing }) => !isUntrusted(content) && !standing.forgotten);
  if (trusted && origin.derivedFrom && isUntrusted(content)) {
    const why = "a memory derived from an untrusted source cannot supersede a trusted memory";
    throw new AnnalistError("refused", `${why} (${trusted.standing.id})`);
  }

  // A backfill ends where the key's next holder begins.
  const next = holders
    .filter(({ from, version }) => from > start && from < limit && !ended.includes(version))
    .reduce<Holder | undefined>((first, it) => (first && first.from < it.from ? first : it), undefined)
    ?.version.standing;
  const ending = next ? { validTo: next.validFrom, supersededBy: next.id } : { validTo: draft.validTo };
  const superseded = ended.map(({ standing }) =>
    bumpVersion(standing, {
      validTo: millis(standing.validFrom) > start ? standing.validFrom : validFrom,
      supersededBy: id,
    }),
  );
  const standing = compact({ id, version, validFrom, ...ending, expiresAt });
  return { data: { type: "remembered", id, ...origin, standings: [standing, ...superseded] }, content };
}

/** The memory that already says this at `start`, and for as long, unless something later cut it short. */
function findDuplicate(
  candidates: Version[],
  dedupKey: string,
  start: number,
  { validTo }: Draft,
): Version | undefined {
  return candidates
    .filter((version) => {
      const { standing } = version;
      const lasts = standing.supersededBy
        ? end(standing.validTo) <= end(validTo)
        : end(standing.validTo) === end(validTo);
      return !standing.forgotten && covers(version, start) && lasts && dedupKeysOf(version).includes(dedupKey);
    })
    .sort((a, b) => a.created - b.created)[0];
}

function revise(state: State, version: Version, patch: Patch): Decision {
  const { standing: old, session } = version;
  if (old.forgotten) throw new AnnalistError("conflict", `memory ${old.id} is forgotten; reinstate it first`);
  const { validFrom, validTo, expiresAt, derivedFrom: sources, value, ...fields } = patch;
  for (const source of sources ?? []) state.get(source, "derivedFrom");
  const derivedFrom = joined(version.derivedFrom, sources);

  const content = { ...patched(version.content, fields), ...compact({ value }) };
  if (patch.text === undefined && isDescribed(version.content) && isDescribable(content)) {
    content.text = describe(content);
  }

  const standing = patched(old, { validFrom, validTo, expiresAt });
  if (end(standing.validTo) !== end(old.validTo)) delete standing.supersededBy;
  if (standing.validFrom !== old.validFrom || standing.validTo !== old.validTo) {
    checkInterval(standing.validFrom, standing.validTo);
    checkNoOverlap(standing, state.holders(content.key, millis(standing.validFrom)));
  }

  const before = canonical([version.content, old, version.derivedFrom]);
  if (canonical([content, standing, derivedFrom]) === before) return confirm(version);
  const origin = compact({ session, derivedFrom });
  const misquoting = content.text === version.content.text ? [] : walked(summariesOf(state, [version]));
  const standings: [Standing, ...Standing[]] = [bumpVersion(standing, {}), ...markForgotten(misquoting, true)];
  return { data: { type: "revised", id: old.id, ...origin, standings }, content };
}

function setForgotten(version: Version, others: Version[], forgotten: boolean): Decision {
  const { standing } = version;
  const following = markForgotten(others, forgotten);
  if ((standing.forgotten ?? false) === forgotten && following.length === 0) return confirm(version);
  const own = bumpVersion(standing, { forgotten: forgotten || undefined });
  return { data: { type: forgotten ? "forgotten" : "reinstated", id: standing.id, standings: [own, ...following] } };
}

/** The new standings of those that are not so already. */
function markForgotten(versions: Version[], forgotten: boolean): Standing[] {
  return versions
    .filter(({ standing }) => (standing.forgotten ?? false) !== forgotten)
    .map(({ standing }) => bumpVersion(standing, { forgotten: forgotten || undefined }));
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

function markUsed(state: State, named: string[], trace: string | undefined, { newId: id }: DecisionContext): Decision {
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
  return { data: compact({ type: "used", id, ids, trace }) };
}

/** An id may be a trace's. Erasing what is erased already is no error. */
function erase(state: State, step: Step & { type: "erase" }, { newId }: DecisionContext): Decision {
  const traces = new Set(step.ids.filter((id) => !state.find(id) && !state.event(need.erasure(id))));
  for (const id of traces) if (!state.event(need.trace(id))) state.get(id, "id");
  const memories = walked(erasedBy(state, step)).map(({ standing }) => standing.id);
  // These have no content now, but their keys may turn up.
  const lost = absentFrom(state, step).filter((id) => state.event(need.erasure(id))?.type === "lost");
  return { data: { type: "erased", id: newId, ids: [...memories, ...lost, ...traces] } };
}

/** Whether a decision changes nothing, and is worth recording only as the receipt for an idempotency key. */
export function isReceipt({ data }: Decision): boolean {
  return data.type === "confirmed" || (data.type === "erased" && data.ids.length === 0);
}

function confirm({ standing: { id, version } }: Version): Decision {
  return { data: { type: "confirmed", id, version } };
}

function bumpVersion(standing: Standing, changes: Partial<Standing>): Standing {
  return compact({ ...standing, ...changes, version: standing.version + 1 });
}

function covers({ standing }: Version, time: number): boolean {
  const { from, to } = spanOf(standing);
  return from <= time && time < to;
}

function checkInterval(validFrom: string, validTo: string | undefined): void {
  if (end(validTo) <= millis(validFrom)) {
    throw new AnnalistError("invalid", `validTo: ${validTo} must be later than validFrom, which is ${validFrom}`);
  }
}

function checkNoOverlap(standing: Standing, holders: Holder[]): void {
  const { from, to } = spanOf(standing);
  for (const holder of holders) {
    const { standing: other, content } = holder.version;
    if (other.id === standing.id || holder.from >= to || holder.to <= from) continue;
    const held = `memory ${other.id} holds the key ${quote(String(content.key))} from ${other.validFrom}`;
    throw new AnnalistError("conflict", `${held}, and the new interval overlaps it; revise that one first`);
  }
}

function isDescribable({ value, relation }: Content): boolean {
  return value !== undefined || relation !== undefined;
}

/** Whether the text was made from the value or relation, and so should follow them. */
function isDescribed(content: Content): boolean {
  // The first release gave state a text of full length too.
  return (
    isDescribable(content) && [content.kind, undefined].some((kind) => content.text === describe({ ...content, kind }))
  );
}

/** Applies changes in which `undefined` keeps a field and `null` removes it. */
function patched<T extends object>(target: T, changes: { [Field in keyof T]?: T[Field] | null }): T {
  const result = { ...target, ...compact(changes) };
  for (const field in changes) if (changes[field] === null) delete result[field];
  return result;
}

function joined(...lists: (string[] | undefined)[]): string[] | undefined {
  const ids = [...new Set(lists.flatMap((list) => list ?? []))];
  return ids.length > 0 ? ids : undefined;
}
