import { AnnalistError } from "../model/errors.ts";
import type { Decision, Standing } from "../model/event.ts";
import { compact } from "../model/fields.ts";
import { dedupKeys, dedupKeysOf } from "../model/labels.ts";
import { type Content, type Draft, describe, isUntrusted, type Origin, withTrust } from "../model/memory.ts";
import { end, millis } from "../model/time.ts";
import { spanOf, type Version } from "../model/version.ts";
import { endOfDay, isDate } from "../model/zone.ts";
import { bumpVersion, checkInterval, confirm, type DecisionContext, joined } from "./decision.ts";
import { type Claim, needsOfHolders, type Rivals, rivalsOf } from "./holders.ts";
import { originalOf, walked } from "./lineage.ts";
import { passagesQuoted } from "./passages.ts";
import { type Need, need, type State } from "./state.ts";

// Where a new memory goes among those that hold its key: what it repeats, what it ends, and what ends it.

/** A draft, taken apart into what is sealed, what stays clear, and its times. */
interface Placed extends Claim {
  origin: Origin;
  times: Pick<Standing, "validFrom" | "validTo" | "expiresAt">;
}

/** The lookups that a draft needs, in rounds. */
export function* needsOfDraft(state: State, draft: Draft, now: string): Generator<Need[], void> {
  yield [...(draft.derivedFrom ?? []).map(need.memory), ...need.zoneFor(draft)];
  // A memory that it empties no longer stands between its key's other holders, which a later step may then meet.
  yield needsOfHolders((draft.supersedes ?? []).flatMap((id) => state.find(id) ?? []));
  const placed = place(state, draft, now);
  const { content, origin, times, start } = placed;
  const dedupKey = dedupKeys(content, origin, times.expiresAt).at(-1);
  if (content.key !== undefined) yield* rivalsOf(state, placed, millis(now));
  else if (dedupKey) yield [need.duplicates(content.text, dedupKey, start)];
}

export function remember(state: State, draft: Draft, { now, newId }: DecisionContext, version = 1): Decision {
  const placed = place(state, draft, now);
  const { content, origin, times, start } = placed;
  checkInterval(times.validFrom, times.validTo);

  const holders = state.holders(content.key, start);
  const held = holders.filter(({ from, to }) => from <= start && start < to).map(({ version }) => version);
  const rivals = walked(rivalsOf(state, placed, millis(now)));
  const replaced = [...held, ...rivals.displaced];
  const named = placed.supersedes.map((target) => state.get(target, "supersedes"));
  const ended = [...new Set([...replaced, ...named])].filter(({ standing }) => {
    const { from, to } = spanOf(standing);
    return to > Math.max(from, start);
  });

  const dedupKey = dedupKeys(content, origin, times.expiresAt).at(-1);
  const alike =
    dedupKey && content.key === undefined ? state.labelled(need.duplicates(content.text, dedupKey, start)) : held;
  const duplicate = dedupKey && findDuplicate(alike, dedupKey, placed);
  if (duplicate && ended.every((it) => originalOf(it) === originalOf(duplicate) && lastsAsLong(it, placed))) {
    return confirm(duplicate);
  }
  if (isUntrusted(content)) checkNoneTrusted(ended, now);

  const id = newId();
  const interrupted = replaced.find((version) => !named.includes(version) && outlasts(version, placed));
  const [standing, ...resumed] = intervalsOf({ id, version, ...compact(times) }, rivals, newId);
  const last = resumed.at(-1) ?? standing;
  const after = interrupted && { ...interrupted.standing, id: newId(), version: 1, validFrom: endOf(times) as string };
  // Past its expiry, it still must not overlap the key's next holder.
  const [next] = holders
    .filter(({ from, version }) => from >= placed.until && from > start && !ended.includes(version))
    .sort((a, b) => a.from - b.from)
    .map(({ version }) => version.standing);
  const successor = after ?? (next && millis(next.validFrom) < end(last.validTo) ? next : undefined);
  if (successor) Object.assign(last, { validTo: successor.validFrom, supersededBy: successor.id });

  const superseded = ended.map(({ standing }) =>
    bumpVersion(standing, {
      validTo: millis(standing.validFrom) > start ? standing.validFrom : times.validFrom,
      supersededBy: id,
    }),
  );
  const companions = resumed.map((it) => copyOf({ ...origin, content, standing }, it));
  if (interrupted && after) companions.push(copyOf(interrupted, after));
  return { data: { type: "remembered", id, ...origin, standings: [standing, ...superseded] }, content, companions };
}

function place(state: State, draft: Draft, now: string): Placed {
  const { session, derivedFrom, validFrom = now, validTo, expiresAt, supersedes = [], quote, ...given } = draft;
  const sources = (derivedFrom ?? []).map((id) => state.get(id, "derivedFrom"));
  const defaults = { text: given.text ?? describe(given), kind: given.kind ?? "semantic" };
  const described: Content = compact(Object.assign(given, defaults));
  const passages = quote === undefined ? undefined : passagesQuoted(sources, quote);
  if (passages) described.passages = passages;
  const times = state.inZone({ validFrom, validTo, expiresAt });
  return {
    content: withTrust(
      described,
      sources.map(({ content }) => content),
    ),
    origin: compact({ session, derivedFrom: joined(derivedFrom) }),
    times,
    start: millis(times.validFrom),
    until: end(endOf(times)),
    latestStart: millis(isDate(validFrom) ? endOfDay(validFrom, state.zone()) : times.validFrom),
    supersedes,
  };
}

/** When a memory ends or expires, whichever comes first. */
export function endOf({ validTo, expiresAt }: Pick<Standing, "validTo" | "expiresAt">): string | undefined {
  return end(expiresAt) < end(validTo) ? expiresAt : validTo;
}

/** The stretches for which a write holds its key: up to the first rival that stays, and in the gaps after that. */
function intervalsOf(whole: Standing, { staying, ends }: Rivals, newId: () => string): [Standing, ...Standing[]] {
  const upTo = (next: Standing | undefined): Partial<Standing> =>
    next ? { validTo: next.validFrom, supersededBy: next.id } : {};
  const gaps = staying.flatMap(({ validTo }, index) => {
    const next = staying[index + 1];
    const isGap = next ? millis(next.validFrom) > end(validTo) : !ends;
    return isGap ? { ...whole, id: newId(), version: 1, validFrom: validTo as string, ...upTo(next) } : [];
  });
  return [{ ...whole, ...upTo(staying[0]) }, ...gaps];
}

/** The memory that already says this from the start, and for as long. */
function findDuplicate(candidates: Version[], dedupKey: string, placed: Placed): Version | undefined {
  return candidates
    .filter((version) => {
      const { from, to } = spanOf(version.standing);
      const covers = from <= placed.start && placed.start < to;
      return covers && lastsAsLong(version, placed) && dedupKeysOf(version).includes(dedupKey);
    })
    .sort((a, b) => a.created - b.created)[0];
}

/** It does too if only something later cut it short. */
function lastsAsLong({ standing }: Version, { times }: Placed): boolean {
  const { to } = spanOf(standing);
  return !standing.forgotten && (standing.supersededBy ? to <= end(times.validTo) : to === end(times.validTo));
}

function checkNoneTrusted(ended: Version[], now: string): void {
  const trusted = ended.find(
    ({ content, standing }) => !isUntrusted(content) && spanOf(standing).expires > millis(now),
  );
  if (!trusted) return;
  const why = `an untrusted memory cannot supersede a trusted memory (${trusted.standing.id})`;
  throw new AnnalistError("refused", `${why}; store it without the key or \`supersedes\``);
}

/** Whether a memory is only interrupted by a write that ends. One that says the same is being given its end instead. */
function outlasts({ content, standing }: Version, placed: Placed): boolean {
  const { to, expires } = spanOf(standing);
  return placed.start < placed.until && placed.until < Math.min(to, expires) && content.text !== placed.content.text;
}

/** A memory has one interval, so what holds again after an interruption is a copy. It is forgotten and erased with the original. */
function copyOf(original: Pick<Version, "content" | "standing" | keyof Origin>, standing: Standing): Decision {
  const { session, derivedFrom } = original;
  const origin = compact({ session, derivedFrom: joined(derivedFrom, [original.standing.id]) });
  return {
    data: { type: "remembered", id: standing.id, ...origin, standings: [standing] },
    content: resumedContent(original),
  };
}

/** What a copy says. It names the first of the memory's parts, and is no imported item itself. */
export function resumedContent({ content, standing }: Pick<Version, "content" | "standing">): Content {
  const { fingerprint, resumes = standing.id, ...source } = content.source ?? {};
  return compact({ ...content, source: { ...source, resumes }, imported: undefined });
}
