import type { Standing } from "../model/event.ts";
import { type Content, isUntrusted } from "../model/memory.ts";
import { millis } from "../model/time.ts";
import { isAhead, type Version } from "../model/version.ts";
import { originalOf } from "./lineage.ts";
import { type Holder, type Need, need, type State } from "./state.ts";

// What a write meets among the later holders of its key.

/** The time for which a write would hold a key. */
export interface Claim {
  content: Content;
  start: number;
  /** When it ends or expires. */
  until: number;
  /** A date does not say when in that day, so this is the day's end. */
  latestStart: number;
  supersedes: string[];
}

export interface Rivals {
  /** Those that the write replaces. */
  displaced: Version[];
  /** Those that stay, in order. The write holds between them and, unless the last one `ends` it, after them. */
  staying: Standing[];
  ends: boolean;
}

/** Yields the lookups that it needs, as the walks of lineage.ts do. */
export function* rivalsOf(state: State, claim: Claim, now: number): Generator<Need[], Rivals> {
  const { content, start, until, latestStart, supersedes } = claim;
  const { key } = content;
  const [displaced, staying]: [Version[], Version[]] = [[], []];
  const result = (ends: boolean): Rivals => ({ displaced, staying: staying.map(({ standing }) => standing), ends });
  if (key === undefined) return result(false);

  const resumesOther = (version: Version): boolean =>
    version.content.source?.resumes !== undefined && !staying.some((it) => originalOf(it) === originalOf(version));
  const givesWay = ({ from, to, version }: Holder): boolean =>
    from <= Math.min(latestStart, now) ||
    ((isAhead(from, state.ahead) || isAhead(to, state.ahead)) && latestStart >= now) ||
    resumesOther(version) ||
    (isUntrusted(version.content) && !isUntrusted(content)) ||
    supersedes.includes(version.standing.id);

  const laterThan = (at: number): Holder[] =>
    state
      .holders(key, start)
      .filter(({ from }) => from > at)
      .sort((a, b) => b.from - a.from);
  yield [need.holders(key, start)];
  let last = state.holders(key, start).find(({ from, to }) => from <= start && start < to);
  let later = laterThan(start);
  const resumptionNext = (): Version[] => {
    const next = later.at(-1);
    return next && next.from === last?.to && resumesOther(next.version) ? [next.version] : [];
  };

  for (let next = later.at(-1); next && next.from < until; next = later.at(-1)) {
    last = later.pop();
    const { size } = state;
    yield [need.holders(key, next.from)];
    if (state.size > size) later = laterThan(next.from);
    if (givesWay(next)) displaced.push(next.version);
    else {
      staying.push(next.version);
      const onlyInterrupts = next.from > now || resumptionNext().length > 0;
      if (!onlyInterrupts || next.to >= until) return result(true);
    }
  }
  // An interruption that is given an earlier end lets what it interrupted resume sooner.
  if (last?.version.content.text === content.text && start < until && until < last.to) {
    displaced.push(...resumptionNext());
    yield needsOfHolders(displaced);
  }
  return result(false);
}

/** The holder of a memory's key that begins where the memory ends. */
export function holderAfter(state: State, { content, standing }: Version): Version | undefined {
  if (standing.validTo === undefined) return undefined;
  const to = millis(standing.validTo);
  return state.holders(content.key, millis(standing.validFrom)).find(({ from }) => from === to)?.version;
}

/** Looks up the neighbours of some memories among the holders of their keys. */
export function needsOfHolders(memories: Version[]): Need[] {
  return memories.flatMap(({ content: { key }, standing }) =>
    key ? need.holders(key, millis(standing.validFrom)) : [],
  );
}
