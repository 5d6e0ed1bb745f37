// Made-up texts for the speed benchmarks. They are the same on every run.

const SYLLABLES = [..."bdfgklmnprstvz"].flatMap((consonant) => [..."aeiou"].map((vowel) => consonant + vowel));
const VOCABULARY = 20_000;

/** Numbers from 0 to 1 that follow from a seed. */
export function randomFrom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((again ^ (again >>> 15)) >>> 0) / 2 ** 32;
  };
}

function word(rank: number): string {
  const { length } = SYLLABLES;
  return [rank, rank / length, rank / length ** 2].map((digit) => SYLLABLES[Math.floor(digit) % length]).join("");
}

/** 8 to 20 words, whose frequencies fall with their rank as those of a language do. */
export function sentence(index: number): string {
  const random = randomFrom(Math.imul(index, 0x2545f491));
  return Array.from({ length: 8 + random() * 13 }, () => word(Math.floor(VOCABULARY ** random()))).join(" ");
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(share * values.length)] ?? Number.NaN;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}

export function sentences(count: number, first = 0): string[] {
  return Array.from({ length: count }, (_, index) => sentence(first + index));
}

/** Six words of one of the first `among` sentences. */
export function question(index: number, among: number): string {
  return sentence((index * 7919) % among)
    .split(" ")
    .slice(1, 7)
    .join(" ");
}

export const DIMENSIONS = 384;
const DIRECTIONS = 65_521;
const NOISE = Float32Array.from({ length: DIRECTIONS + DIMENSIONS }, randomFrom(1)).map((value) => value - 0.5);

/** A cheap stand-in for a model: the sum of a dense, random direction for each word, at unit length. */
export function vectorOf(text: string): Float32Array {
  // A word that is no number in base 36, such as a summary's punctuation, takes the first direction.
  const firsts = text.split(" ").map((each) => Number.parseInt(each, 36) % DIRECTIONS || 0);
  const vector = new Float32Array(DIMENSIONS);
  const noise = NOISE;
  let squares = 0;
  for (let i = 0; i < vector.length; i++) {
    let sum = 0;
    for (let word = 0; word < firsts.length; word++) sum += noise[(firsts[word] as number) + i] as number;
    vector[i] = sum;
    squares += sum * sum;
  }
  const scale = 1 / Math.sqrt(squares);
  for (let i = 0; i < vector.length; i++) (vector[i] as number) *= scale;
  return vector;
}
