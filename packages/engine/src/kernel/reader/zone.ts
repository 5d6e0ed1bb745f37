import type { Reader } from "./reader.ts";

/** The zone in which a caller's dates are meant: that of the first space that has one, or else the machine's. */
export async function zoneOf(...readers: Reader[]): Promise<string> {
  for (const reader of readers) {
    const zone = await reader.knownZone();
    if (zone) return zone;
  }
  return machineZone();
}

let machine: { variable?: string; zone: string } | undefined;

/** Asking takes longer than a small read, and the answer changes only with `TZ`. */
export function machineZone(): string {
  const variable = process.env.TZ;
  if (!machine || machine.variable !== variable) {
    const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
    machine = { variable, zone: zone && zone !== "Etc/Unknown" ? zone : "UTC" };
  }
  return machine.zone;
}
