/** Qdrant refuses a multivector of this many numbers, or more. */
const TOO_MANY_NUMBERS = 2 ** 20;
/** `passagesOf` aims at 250 at most, and characters of several bytes can add a few. */
export const MOST_PASSAGES = 255;

/** A text's vectors as Qdrant takes them, or nothing if they are too many. */
export function multivectorOf(vectors: Int8Array[]): number[][] | undefined {
  if (vectors.reduce((numbers, { length }) => numbers + length, 0) >= TOO_MANY_NUMBERS) return undefined;
  const lists = vectors.map((vector) => [...vector]);
  // Qdrant can take two lists for a sparse vector's indices and values. A repeated passage changes no score.
  return lists.length === 2 ? [...lists, ...lists.slice(1)] : lists;
}

/** Whether every text has a multivector. */
export function alwaysFits(dimensions: number): boolean {
  return MOST_PASSAGES * dimensions < TOO_MANY_NUMBERS;
}
