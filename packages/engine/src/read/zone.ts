import { label, millis, offsetOf } from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import type { Ports } from "../ports/index.ts";

/** Of this many turns that were stored last, the one that was said last counts. So an old chat can be imported. */
const LAST_TURNS = 20;

/**
 * The zone in which a caller's dates are meant: the one that was chosen, or else the offset of the newest turn that was
 * dated with one, or else the machine's. Of several spaces, the first that has such a turn counts.
 */
export async function zoneOf(
  { timeZone, memories }: Pick<Ports, "timeZone" | "memories">,
  spaces: { space: string; revision: number }[],
): Promise<string> {
  if (timeZone) return timeZone;
  for (const { space, revision } of spaces) {
    const labels = [hashLabel(space, label.zoned)];
    const rows = await memories.find(space, { revision, labels, order: "newest", limit: LAST_TURNS });
    const [newest = ""] = rows.map(({ standing }) => standing.validFrom).sort((a, b) => millis(b) - millis(a));
    const offset = offsetOf(newest);
    if (offset) return offset;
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
