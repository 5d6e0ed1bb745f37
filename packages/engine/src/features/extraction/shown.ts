import type { Memory, Version } from "@annalist/core";

/** What the model is shown, under short names that it copies more surely than ids. */
export interface Shown {
  known: Map<string, Memory>;
  earlier: Map<string, Version>;
  turns: Map<string, Version>;
  /** For a lone turn: the part of it that is shown, and the part before that. */
  part?: { text: string; before?: string };
}

export function named(known: Memory[], earlier: Version[], turns: Version[]): Shown {
  const numbered = <T>(letter: string, items: T[]): Map<string, T> =>
    new Map(items.map((item, index) => [`${letter}${index + 1}`, item]));
  return { known: numbered("m", known), earlier: numbered("e", earlier), turns: numbered("t", turns) };
}

/** Those that are named, in the order in which they were shown. */
export function pick<T>(shown: Map<string, T>, names: (string | undefined)[]): T[] {
  return [...shown].flatMap(([name, item]) => (names.includes(name) ? [item] : []));
}
