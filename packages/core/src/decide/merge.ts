import { unlessEmpty } from "../model/collections.ts";
import { AnnalistError, quote } from "../model/errors.ts";
import { compact } from "../model/fields.ts";
import { limits } from "../model/limits.ts";
import { type Draft, isUntrusted } from "../model/memory.ts";
import { millis } from "../model/time.ts";
import { spanOf, type Version } from "../model/version.ts";
import { holderAfter } from "./holders.ts";
import type { State } from "./state.ts";
import { compareVersion, type Step } from "./step.ts";

/**
 * The memory that a merge makes. It says what the kept one does, and takes from the others whatever details that lacks.
 * It stems from all that it replaces, so erasing any of them erases it.
 */
export function merged(state: State, { memories, keep, text }: Step & { type: "merge" }, now: string): Draft {
  const all = memories.map(({ id, version }) => {
    const member = state.get(id, "memories");
    compareVersion(`memory ${id}`, member.standing.version, version);
    const { to, expires } = spanOf(member.standing);
    if (Math.min(to, expires) > millis(now)) return member;
    throw new AnnalistError("conflict", `memory ${id} is superseded, forgotten or expired, so it cannot be merged`);
  });
  const kept = state.get(keep, "keep");
  // What is untrusted lends a trusted result nothing but its tags.
  const members = [kept, ...all.filter(({ content }) => isUntrusted(kept.content) || !isUntrusted(content))];
  const first = <T>(field: (member: Version) => T | undefined): T | undefined =>
    members.map(field).find((value) => value !== undefined);

  const [key, otherKey] = new Set(members.flatMap(({ content }) => content.key ?? []));
  if (key && otherKey) {
    const why = `one memory cannot hold both the keys ${quote(key)} and ${quote(otherKey)}`;
    throw new AnnalistError("conflict", `${why}; forget the one that you do not want`);
  }
  const tags = [...new Set([kept, ...all].flatMap(({ content }) => content.tags ?? []))];
  if (tags.length > limits.tags) {
    throw new AnnalistError("too_large", `together the memories have more than the limit of ${limits.tags} tags`);
  }
  const metadata = members.toReversed().flatMap(({ content }) => Object.entries(content.metadata ?? {}));
  const { resumes, ...source } = kept.content.source ?? {};
  // Its words are the kept one's, so an untrusted duplicate does not taint it.
  if (all.some(({ content }) => isUntrusted(content))) source.trust ??= "trusted";
  const ids = memories.map(({ id }) => id);
  const { passages, uncut, replaces, imported, ...said } = kept.content;
  return compact({
    ...said,
    text: text ?? kept.content.text,
    key,
    tags: unlessEmpty(tags),
    metadata: unlessEmpty(Object.fromEntries(metadata)),
    pinned: members.some(({ content }) => content.pinned) || undefined,
    importance: first(({ content }) => content.importance),
    source: unlessEmpty(source),
    session: kept.session,
    validTo: first((member) => ownEndOf(state, member)),
    expiresAt: first(({ standing }) => standing.expiresAt),
    derivedFrom: ids,
    supersedes: ids,
  });
}

/** An end that a successor gave it is worked out anew. */
function ownEndOf(state: State, member: Version): string | undefined {
  const { supersededBy, validTo } = member.standing;
  return !supersededBy || holderAfter(state, member)?.content.source?.resumes ? validTo : undefined;
}
