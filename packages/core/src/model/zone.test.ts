import { expect, test } from "vitest";
import { endOfDay, startOfDay } from "./zone.ts";

test.each([
  ["2026-03-08", "America/Los_Angeles", "2026-03-08T00:00:00.000-08:00", "2026-03-08T23:59:59.999-07:00"],
  ["2026-11-01", "America/Los_Angeles", "2026-11-01T00:00:00.000-07:00", "2026-11-01T23:59:59.999-08:00"],
  // There the clocks skip midnight, and later show it twice.
  ["2026-03-08", "America/Havana", "2026-03-08T01:00:00.000-04:00", "2026-03-08T23:59:59.999-04:00"],
  ["2026-11-01", "America/Havana", "2026-11-01T00:00:00.000-04:00", "2026-11-01T23:59:59.999-05:00"],
  ["2026-01-01", "Asia/Kathmandu", "2026-01-01T00:00:00.000+05:45", "2026-01-01T23:59:59.999+05:45"],
  ["2026-01-01", "-03:30", "2026-01-01T00:00:00.000-03:30", "2026-01-01T23:59:59.999-03:30"],
  ["2026-01-01", "Europe/London", "2026-01-01T00:00:00.000Z", "2026-01-01T23:59:59.999Z"],
])("%s in %s runs from %s to %s", (date, zone, start, end) => {
  expect([startOfDay(date, zone), endOfDay(date, zone)]).toEqual([start, end]);
});
