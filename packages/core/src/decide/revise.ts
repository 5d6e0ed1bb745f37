import { unlessEmpty } from "../model/collections.ts";
import { uncutWithDetailsOf } from "../model/cuts.ts";
import { AnnalistError, quote } from "../model/errors.ts";
import type { Decision, Standing } from "../model/event.ts";
import { compact } from "../model/fields.ts";
import { canonical } from "../model/json.ts";
import { type Content, describe, isUntrusted, type Patch, withTrust } from "../model/memory.ts";
import { end, millis } from "../model/time.ts";
import { causesOf, spanOf, type Version } from "../model/version.ts";
import { bumpVersion, checkInterval, confirm, Edits, joined, withCauses } from "./decision.ts";
import { holderAfter } from "./holders.ts";
import { isEpisode, originalOf, summariesOf, walked, withResumptions } from "./lineage.ts";
import { passagesAfter } from "./passages.ts";
import { endOf } from "./remember.ts";
import { type Holder, type Need, need, type State } from "./state.ts";

/** The lookups that a correction needs, in rounds. */
export function* needsOfPatch(state: State, version: Version, patch: Patch): Generator<Need[], void> {
  const { content, standing } = version;
  yield [...(patch.derivedFrom ?? []).map(need.memory), ...need.zoneFor(patch)];
  const { key } = content;
  if (key !== undefined) {
    // Its new interval may reach the holder after it, and past that one if it only resumes.
    const starts = [standing.validFrom, state.inZone(patch).validFrom, standing.validTo];
    yield starts.flatMap((start) => (start ? need.holders(key, millis(start)) : []));
  }
  yield* withResumptions(state, [version]);
  yield* summariesOf(state, [version]);
}

export function revise(state: State, version: Version, patch: Patch): Decision {
  const { standing: old, session } = version;
  if (old.forgotten) throw new AnnalistError("conflict", `memory ${old.id} is forgotten; reinstate it first`);
  const { validFrom, validTo, expiresAt, derivedFrom: sources = [], ...fields } = state.inZone(patch);
  const derivedFrom = joined(version.derivedFrom, sources);
  const added = sources.map((source) => state.get(source, "derivedFrom").content);
  const content = revisedContent(version, fields, added);

  const standing = patched(old, { validFrom, validTo, expiresAt });
  const resumption = resumptionAfter(state, version);
  // It was cut to its expiry only to make room for that.
  if (resumption && validTo === undefined && old.validTo === old.expiresAt) standing.validTo = undefined;
  const moved = resumption ? moveResumption(resumption, standing) : [];
  if (!resumption && end(standing.validTo) !== end(old.validTo)) delete standing.supersededBy;
  if (standing.validFrom !== old.validFrom || standing.validTo !== old.validTo) {
    checkInterval(standing.validFrom, standing.validTo);
    const holders = state.holders(content.key, millis(standing.validFrom));
    checkNoOverlap(
      standing,
      holders.filter((holder) => holder.version.standing !== resumption),
    );
  }

  const before = canonical([version.content, old, version.derivedFrom]);
  if (canonical([content, standing, derivedFrom]) === before) return confirm(version);
  const origin = compact({ session, derivedFrom });
  const misquoting = content.text === version.content.text ? [] : walked(summariesOf(state, [version]));
  const standings: [Standing, ...Standing[]] = [
    bumpVersion(standing, {}),
    ...moved,
    ...misquoting.flatMap(({ standing }) => {
      const others = causesOf(standing).filter(({ id }) => id !== standing.id);
      const isDone = others.length < causesOf(standing).length;
      return isDone ? [] : bumpVersion(withCauses(standing, [...others, { id: standing.id }]), {});
    }),
  ];
  const companions = [...otherParts(state, version, content, sources), ...requoted(state, version, content.text)];
  return { data: { type: "revised", id: old.id, ...origin, standings }, content, companions };
}

/** What is corrected on one side of an interruption is corrected on the other. */
function otherParts(state: State, version: Version, corrected: Content, sources: string[]): Decision[] {
  if (canonical(corrected) === canonical(version.content)) return [];
  return walked(withResumptions(state, [version])).flatMap((part) => {
    if (part === version || part.standing.forgotten) return [];
    const { fingerprint, resumes } = part.content.source ?? {};
    const source = unlessEmpty(compact({ ...corrected.source, fingerprint, resumes }));
    const content = compact({ ...corrected, source, imported: part.content.imported });
    const origin = compact({ session: part.session, derivedFrom: joined(part.derivedFrom, sources) });
    const standing = bumpVersion(part.standing, {});
    return { data: { type: "revised", id: standing.id, ...origin, standings: [standing] }, content };
  });
}

/** The facts that rest on passages of a turn, with where those lie in its new text. */
function requoted(state: State, turn: Version, text: string): Decision[] {
  if (!isEpisode(turn) || text === turn.content.text) return [];
  const edits = new Edits();
  for (const fact of state.labelled(need.derived(turn.standing.id))) {
    const passages = passagesAfter(turn, text, fact);
    if (canonical(passages ?? []) === canonical(fact.content.passages ?? [])) continue;
    edits.set(fact, { content: compact({ ...fact.content, passages }) });
  }
  return edits.revisions();
}

function revisedContent(
  { content: old, standing }: Version,
  { value, ...fields }: Omit<Patch, "validFrom" | "validTo" | "expiresAt" | "derivedFrom">,
  sources: Content[],
): Content {
  const content = { ...patched(old, fields), ...compact({ value }) };
  if (fields.text === undefined && isDescribed(old) && isDescribable(content)) content.text = describe(content);
  // A new text has no cuts.
  if (content.text !== old.text) delete content.uncut;
  if (content.uncut && (fields.metadata !== undefined || value !== undefined))
    content.uncut = uncutWithDetailsOf(content);
  // Another reference does not make the same words trusted.
  const kept = compact({ trust: old.source?.trust, resumes: old.source?.resumes });
  if (fields.source && Object.keys(kept).length > 0) content.source = { ...kept, ...fields.source };

  const revised = withTrust(content, sources);
  const statementOf = ({ text, value, relation }: Content): string => canonical([text, value, relation]);
  if (isUntrusted(revised) && !isUntrusted(old) && statementOf(revised) !== statementOf(old)) {
    throw new AnnalistError("refused", `untrusted content cannot replace that of a trusted memory (${standing.id})`);
  }
  return revised;
}

/** The copy of what a memory interrupted, which begins where that memory ends. */
function resumptionAfter(state: State, version: Version): Standing | undefined {
  const next = holderAfter(state, version);
  return next?.content.source?.resumes && originalOf(next) !== originalOf(version) ? next.standing : undefined;
}

/** Has an interruption and what it interrupted meet at its new end. If it no longer ends in time, the other never resumes. */
function moveResumption(resumption: Standing, interruption: Standing): Standing[] {
  const until = endOf(interruption);
  if (until === undefined || millis(until) >= end(resumption.validTo)) {
    delete interruption.supersededBy;
    return [bumpVersion(resumption, { validTo: resumption.validFrom, supersededBy: interruption.id })];
  }
  interruption.validTo = until;
  if (until !== resumption.validFrom) interruption.supersededBy = resumption.id;
  return until === resumption.validFrom ? [] : [bumpVersion(resumption, { validFrom: until })];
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
  // ff9c6bc gave state a text of full length too.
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
