import { AnnalistError } from "../model/errors.ts";
import type { Decision, Standing } from "../model/event.ts";
import { compact } from "../model/fields.ts";
import { dedupKeys, dedupKeysOf } from "../model/labels.ts";
import { type Content, type Draft, describe, isUntrusted, type Origin, withTrust } from "../model/memory.ts";
import { end, millis } from "../model/time.ts";
import { isAhead, spanOf, type Version } from "../model/version.ts";
import { endOfDay, isDate } from "../model/zone.ts";
import { bumpVersion, checkInterval, confirm, type DecisionContext, joined } from "./decision.ts";
import { type Walk, walked } from "./lineage.ts";
import { type Holder, type Need, need, type State } from "./state.ts";

// Where a new memory goes among those that hold its key: what it repeats, what it ends, and what ends it.

/** A draft, taken apart into what is sealed, what stays clear, and its times. */
interface Placed {
  content: Content;
  origin: Origin;
  times: Pick<Standing, "validFrom" | "validTo" | "expiresAt">;
  start: number;
  /** When it ends or expires. */
  until: number;
}

/** The lookups that a draft needs, in rounds. */
export function* needsOfDraft(state: State, draft: Draft, now: string): Generator<Need[], void> {
  yield [...(draft.derivedFrom ?? []).map(need.memory), ...need.zoneFor(draft)];
  // A memory that it empties no longer stands between its key's other holders, which a later step may then meet.
  const named = (draft.supersedes ?? []).flatMap((id) => state.find(id) ?? []);
  yield named.flatMap(({ content: { key }, standing }) => (key ? need.holders(key, millis(standing.validFrom)) : []));
  const placed = place(state, draft, now);
  const { content, origin, times, start } = placed;
  const dedupKey = dedupKeys(content, origin, times.expiresAt).at(-1);
  if (content.key !== undefined) yield* displacedBy(state, draft, placed, now);
  else if (dedupKey) yield [need.duplicates(content.text, dedupKey, start)];
}

export function remember(state: State, draft: Draft, { now, newId }: DecisionContext, version = 1): Decision {
  const placed = place(state, draft, now);
  const { content, origin, times, start } = placed;
  checkInterval(times.validFrom, times.validTo);
  for (const source of origin.derivedFrom ?? []) state.get(source, "derivedFrom");

  const holders = state.holders(content.key, start);
  const held = holders.filter(({ from, to }) => from <= start && start < to).map(({ version }) => version);
  const replaced = [...held, ...walked(displacedBy(state, draft, placed, now))];
  const named = (draft.supersedes ?? []).map((target) => state.get(target, "supersedes"));
  const ended = [...new Set([...replaced, ...named])].filter(({ standing }) => {
    const { from, to } = spanOf(standing);
    return to > Math.max(from, start);
  });

  const dedupKey = dedupKeys(content, origin, times.expiresAt).at(-1);
  const rivals =
    dedupKey && content.key === undefined ? state.labelled(need.duplicates(content.text, dedupKey, start)) : held;
  const duplicate = dedupKey && findDuplicate(rivals, dedupKey, placed);
  if (duplicate && ended.every((version) => version === duplicate)) return confirm(duplicate);
  if (isUntrusted(content)) checkNoneTrusted(ended, now);

  const id = newId();
  const interrupted = replaced.find((version) => !named.includes(version) && outlasts(version, placed));
  const resumption = interrupted && resume(interrupted, endOf(times), newId());
  // A backfill ends where the key's next holder begins.
  const next =
    resumption?.data.standings[0] ??
    holders
      .filter(({ from, version }) => from > start && from < end(times.validTo) && !ended.includes(version))
      .sort((a, b) => a.from - b.from)[0]?.version.standing;
  const ending = next && { validTo: next.validFrom, supersededBy: next.id };
  const superseded = ended.map(({ standing }) =>
    bumpVersion(standing, {
      validTo: millis(standing.validFrom) > start ? standing.validFrom : times.validFrom,
      supersededBy: id,
    }),
  );
  const standing = compact({ id, version, ...times, ...ending });
  return { data: { type: "remembered", id, ...origin, standings: [standing, ...superseded] }, content, resumption };
}

function place(state: State, draft: Draft, now: string): Placed {
  const { session, derivedFrom, validFrom = now, validTo, expiresAt, supersedes, ...given } = draft;
  const sources = (derivedFrom ?? []).flatMap((id) => state.find(id)?.content ?? []);
  const described = compact({ ...given, text: given.text ?? describe(given), kind: given.kind ?? "semantic" });
  const times = state.inZone({ validFrom, validTo, expiresAt });
  return {
    content: withTrust(described, sources),
    origin: compact({ session, derivedFrom: joined(derivedFrom) }),
    times,
    start: millis(times.validFrom),
    until: end(endOf(times)),
  };
}

/** When a memory ends or expires, whichever comes first. */
export function endOf({ validTo, expiresAt }: Pick<Standing, "validTo" | "expiresAt">): string | undefined {
  return end(expiresAt) < end(validTo) ? expiresAt : validTo;
}

/** The key's later holders that a write replaces, up to the first one that ends the write instead. */
function* displacedBy(state: State, draft: Draft, { content, start, until }: Placed, now: string): Walk {
  const { key } = content;
  if (key === undefined) return [];
  // A date does not say when in that day, so the later write wins over whatever began in it.
  const latestStart = isDate(draft.validFrom) ? millis(endOfDay(draft.validFrom, state.zone())) : start;
  const givesWay = ({ from, version }: Holder): boolean =>
    from <= Math.min(latestStart, millis(now)) ||
    (isAhead(from, state.ahead) && latestStart >= millis(now)) ||
    version.content.source?.resumes !== undefined ||
    (isUntrusted(version.content) && !isUntrusted(content)) ||
    (draft.supersedes ?? []).includes(version.standing.id);

  const displaced: Version[] = [];
  for (let at = start; ; ) {
    yield [need.holders(key, at)];
    const later = state.holders(key, start).filter(({ from }) => from > at && from < until);
    const [next] = later.sort((a, b) => a.from - b.from);
    if (!next || !givesWay(next)) return displaced;
    displaced.push(next.version);
    at = next.from;
  }
}

/** The memory that already says this from the start, and for as long, unless something later cut it short. */
function findDuplicate(candidates: Version[], dedupKey: string, { start, times }: Placed): Version | undefined {
  return candidates
    .filter((version) => {
      const { from, to } = spanOf(version.standing);
      const { forgotten, supersededBy } = version.standing;
      const lasts = supersededBy ? to <= end(times.validTo) : to === end(times.validTo);
      return !forgotten && from <= start && start < to && lasts && dedupKeysOf(version).includes(dedupKey);
    })
    .sort((a, b) => a.created - b.created)[0];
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
function resume(interrupted: Version, validFrom: string | undefined, id: string): Required<Decision>["resumption"] {
  const { content, standing, session, derivedFrom } = interrupted;
  const { fingerprint, resumes = standing.id, ...source } = content.source ?? {};
  const origin = compact({ session, derivedFrom: joined(derivedFrom, [standing.id]) });
  const standings: [Standing] = [{ ...standing, id, version: 1, validFrom: validFrom as string }];
  return {
    data: { type: "remembered", id, ...origin, standings },
    content: { ...content, source: { ...source, resumes } },
  };
}
