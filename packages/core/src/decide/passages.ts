import { remainderOf, uncutOf } from "../model/cuts.ts";
import { AnnalistError } from "../model/errors.ts";
import type { Decision } from "../model/event.ts";
import type { Content } from "../model/memory.ts";
import type { Version } from "../model/version.ts";
import { findQuote, mergeRanges, outermost, type TextRange } from "../text/quotes.ts";
import { idOf, isEpisode } from "./lineage.ts";
import type { State } from "./state.ts";

// A fact records where its passage lies, and not its words. So no other fact keeps a copy of a passage that is erased.

/** Where some sources have a quote. Only turns lose passages, so only theirs are recorded. */
export function passagesQuoted(sources: Version[], quote: string): Content["passages"] {
  const found = sources.map((source) => ({ source, ranges: findQuote(remainderOf(source.content), quote) }));
  if (found.every(({ ranges }) => ranges.length === 0)) {
    throw new AnnalistError("invalid", "quote: must be words of a memory that is in `derivedFrom`");
  }
  const passages = found.flatMap(({ source, ranges }) =>
    isEpisode(source) ? ranges.map((range) => ({ turn: idOf(source), ...range })) : [],
  );
  return passages.length > 0 ? passages : undefined;
}

/** The passages of a turn that a fact rests on. */
export function passagesIn(turn: Version, { content }: Version): TextRange[] {
  const ids = [idOf(turn), ...(turn.content.replaces ?? [])];
  return (content.passages ?? []).filter((it) => ids.includes(it.turn)).map(({ start, end }) => ({ start, end }));
}

export function wordsAt({ content }: Pick<Version, "content">, ranges: TextRange[]): string {
  const { text } = uncutOf(content);
  return ranges.map(({ start, end }) => text.slice(start, end)).join("\n");
}

/** The words of each passage that a turn could get back. */
export function forgottenIn(turn: Version): string[] {
  return wordsOfEach(
    turn,
    uncutOf(turn.content).cuts.filter(({ cause }) => cause),
  );
}

/** The passages that a decision would take from turns that stay. `erased` tells those that could not come back. */
export function passagesTaken(
  state: State,
  { companions = [] }: Decision,
): { turn: string; text: string; erased: boolean }[] {
  return companions.flatMap(({ data, content }) => {
    const turn = state.find(data.type === "remembered" ? (content?.replaces?.at(-1) ?? "") : data.id);
    if (!turn || !content) return [];
    const [before, after] = [uncutOf(turn.content).cuts, uncutOf(content).cuts];
    return [true, false].flatMap((erased) => {
      const added = outermost(
        after.filter(({ cause }) => !cause === erased),
        before.filter(({ cause }) => !cause || !erased),
      );
      return wordsOfEach(turn, added).map((text) => ({ turn: idOf(turn), text, erased }));
    });
  });
}

/** Ranges past the text lie in the turn's details, and what is erased is blank. */
function wordsOfEach(turn: Version, ranges: TextRange[]): string[] {
  const merged = mergeRanges(uncutOf(turn.content).text, ranges);
  return merged.map((range) => wordsAt(turn, [range]).trim()).filter(Boolean);
}

/** A fact's passages once a turn has been corrected to another text. One that is no longer there is no longer known. */
export function passagesAfter(turn: Version, text: string, fact: Version): Content["passages"] {
  const ids = [idOf(turn), ...(turn.content.replaces ?? [])];
  const passages = (fact.content.passages ?? []).flatMap((passage) =>
    ids.includes(passage.turn)
      ? findQuote(text, wordsAt(turn, [passage])).map((range) => ({ turn: idOf(turn), ...range }))
      : passage,
  );
  return passages.length > 0 ? passages : undefined;
}
