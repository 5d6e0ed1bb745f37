export const user = (text: string) => ({ role: "user", text });
export const assistant = (text: string) => ({ role: "assistant", text });

/** Some 2,000 characters, in several passages, that match no query in the tests. */
export const FILLER = Array.from(
  { length: 24 },
  (_, n) => `Point ${n + 100} is that several general considerations apply here, in broadly equal measure.`,
).join(" ");

/** Longer than a query may be. */
export const LOGS = Array.from(
  { length: 400 },
  (_, n) => `12:00:00 INFO worker-${n} finished batch without errors`,
).join("\n");
