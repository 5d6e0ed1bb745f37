import fc from "fast-check";

const FULL = process.env.FAULTS === "full";

export const SEED = Number(process.env.SEED ?? 2026);

/** How much of something a drill does: a little by default, and all of it when `FAULTS=full`. */
export const sized = (quick: number, full: number) => (FULL ? full : quick);

export const TIMEOUT = { timeout: sized(120_000, 3_600_000) };

/** A full drill says how far it has come. */
export function report(line: string) {
  if (FULL) process.stderr.write(`${line}\n`);
}

/** The same values for the same `SEED`. */
export const draw = <T>(values: fc.Arbitrary<T>, count: number) =>
  fc.sample(values, { seed: SEED, numRuns: count, unbiased: true });

export const share = fc.nat(999).map((thousandths) => thousandths / 1000);
