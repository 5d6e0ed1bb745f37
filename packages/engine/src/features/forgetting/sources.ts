import {
  blanked,
  canAsk,
  causesOf,
  fold,
  isFact,
  label,
  millis,
  type Source,
  type TextRange,
  uncutOf,
  type Version,
  wordsOf,
} from "@annalist/core";
import type { Reader } from "../../kernel/index.ts";

// What a request may mean. No index is asked: one can be behind or down, and shows only what is current.

/** A memory that is stored, or a turn that is about to be. */
export type Heard = Pick<Version, "standing" | "content" | "session" | "derivedFrom">;

export interface Candidate extends Source {
  /** Who said it, was answered by it, or said what it was drawn from. */
  speaker?: string;
  /** When that was said. */
  at?: number;
  validFrom: number;
  isPinned: boolean;
}

/** How far the clocks that date two turns may differ. */
const SKEW_MS = 86_400_000;

/** The passages that went from a memory with a request. */
export function takenBy(request: string, { standing, content }: Heard): TextRange[] {
  const { text, cuts } = uncutOf(content);
  const isIts = (cause?: { id: string; by?: string }): boolean => cause?.id === request && cause.by === "request";
  const ranges = cuts.filter(({ cause }) => isIts(cause)).map(({ start, end }) => ({ start, end }));
  return ranges.length === 0 && causesOf(standing).some(isIts) ? [{ start: 0, end: text.length }] : ranges;
}

export function withBlanks<T extends Source>(source: T, ranges: TextRange[]): T {
  const text = ranges.length > 0 ? blanked(source.text, ranges) : source.text;
  return { ...source, text, folded: fold(`${text} ${source.heading ?? ""}`) };
}

/** A space's turns and facts in order, and then some new turns. Forgotten ones count, so that a request holds them too. */
export async function candidatesIn(reader: Reader, turns: Heard[]): Promise<Candidate[]> {
  const candidates = new Map<string, Candidate>();
  const lastSpeakers = new Map<string | undefined, string | undefined>();
  function add(memory: Heard): void {
    const { standing, content, session, derivedFrom = [] } = memory;
    const { id } = standing;
    const voice = isFact(content) ? "fact" : canAsk(content) ? "person" : "echo";
    if (voice !== "fact" && content.kind !== "episodic") return;
    if (voice === "person") lastSpeakers.set(session, content.speaker);
    const origin = candidates.get(derivedFrom[0] as string);
    const { speaker, at } =
      voice === "fact"
        ? { speaker: content.speaker ?? origin?.speaker, at: origin?.at }
        : { speaker: lastSpeakers.get(session), at: millis(standing.validFrom) };
    const heading = voice === "fact" ? [content.key, content.relation?.predicate].join(" ") : undefined;
    const { text } = uncutOf(content);
    const candidate: Candidate = {
      id,
      text,
      folded: "",
      session,
      voice,
      heading,
      speaker,
      at,
      validFrom: millis(standing.validFrom),
      isPinned: !!content.pinned,
    };
    candidates.set(id, withBlanks(candidate, takenBy(id, memory)));
  }

  const labels = (["episodic", "semantic", "procedural"] as const).map(label.kind);
  for await (const version of reader.select({ labels })) add(version);
  // One that is stored already takes its place among them.
  for (const { standing } of turns) candidates.delete(standing.id);
  for (const turn of turns) add(turn);
  return [...candidates.values()];
}

/** What is known to have come before an imported request. One that came with no time is dated `now`, which tells nothing. */
export function saidBefore({ session, at = 0 }: Candidate, candidates: Candidate[], now: string): Candidate[] {
  const isDated = at !== millis(now);
  return candidates.filter(
    (it) => (it.session === session && it.voice !== "fact") || (isDated && (it.at ?? it.validFrom) <= at),
  );
}

/** Of the candidates up to a request's turn, those that its speaker can mean: not another's, nor what was said later. */
export function meantBy({ speaker, at = Infinity }: Candidate, candidates: Candidate[]): Candidate[] {
  const names = new Set(candidates.flatMap((it) => it.speaker ?? []));
  const namedIn = ({ text }: Candidate): string[] => {
    const words = wordsOf(text);
    return [...names].filter((name) => words.includes(wordsOf(name)[0] as string));
  };
  return candidates.filter((it) => {
    if ((it.at ?? 0) > at + SKEW_MS) return false;
    if (speaker === undefined || names.size === 1) return true;
    const owners = it.speaker === undefined ? (it.voice === "fact" ? namedIn(it) : []) : [it.speaker];
    return owners.length === 0 || owners.includes(speaker);
  });
}
