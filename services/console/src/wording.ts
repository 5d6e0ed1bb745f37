const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });

export const NO_QUERY =
  "It had no query, or that is erased, or is in a space that is damaged or that your token does not cover";

/** The calendar day of a time, in the zone that it was written in. */
export function dayOf(time: string): string {
  const day = Date.parse(time.slice(0, 10));
  // A link may hold anything, and it is for the server to say what is wrong with it.
  return Number.isNaN(day) ? time : DAY.format(day);
}

/** A time in the zone that it was written in, never the reader's, so that a shared view reads the same to everyone. */
export function timeOf(time: string): string {
  const [, clock, zone = ""] = /T([\d:]+)[.\d]*(.*)/.exec(time) ?? [];
  return clock ? `${dayOf(time)}, ${clock} UTC${zone.replace("Z", "")}` : `the end of ${dayOf(time)}`;
}

export function validityOf({ validFrom, validTo }: { validFrom: string; validTo?: string }): string {
  return validTo ? `${dayOf(validFrom)} to ${dayOf(validTo)}` : `since ${dayOf(validFrom)}`;
}

export function numeral(count: number): string {
  return count.toLocaleString("en");
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${numeral(count)} ${count === 1 ? one : many}`;
}

export function countedMemories(count: number): string {
  return counted(count, "memory", "memories");
}
