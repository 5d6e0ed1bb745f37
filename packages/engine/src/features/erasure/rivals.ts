import {
  compact,
  end,
  endOf,
  isUntrusted,
  millis,
  originalOf,
  resumedContent,
  type Step,
  spanOf,
  type Version,
} from "@annalist/core";

// What was written while a memory was lost could not take that memory into account. Once it is back, these give the
// steps that apply the write rules late. Each settles one clash, and gives nothing when none is left.

/** A key's holder, and whether it was first written with an end. */
export type Holder = Version & { temporary: boolean };

/** `holders` are those of one key, in the order of their starts. */
export function settleKey(holders: Holder[]): Step[] {
  for (const [index, newer] of holders.entries()) {
    const older = holders[index - 1];
    if (!older || spanOf(older.standing).to <= spanOf(newer.standing).from) continue;
    if (outranks(older, newer)) return [vacate(newer, older)];
    return [supersede(older, newer), ...resumptions(older, holders.slice(index))];
  }
  return [];
}

/** `versions` are those of one message or imported item, oldest first. */
export function settleItem(versions: Version[], wasLostFor: (older: Version, newer: Version) => boolean): Step[] {
  const open = versions.filter(({ standing }) => standing.supersededBy === undefined);
  for (const older of open) {
    for (const newer of open.filter((it) => wasLostFor(older, it))) {
      const repeats = older.content.text === newer.content.text;
      if (outranks(older, newer)) {
        if (repeats) return [vacate(newer, older)];
      } else {
        // Sending it again does not undo forgetting it.
        const stays = repeats && older.standing.forgotten ? [change(newer, { forgotten: true })] : [];
        return [supersede(older, newer), ...stays];
      }
    }
  }
  return [];
}

function outranks(older: Version, newer: Version): boolean {
  const live = spanOf(older.standing).expires > spanOf(newer.standing).from;
  return live && isUntrusted(newer.content) && !isUntrusted(older.content);
}

/** Copies of a memory for the times that temporary holders leave free, until one replaces it for good. */
function resumptions(older: Version, later: Holder[]): Step[] {
  const { content, standing, session } = older;
  const { to, expires } = spanOf(standing);
  const steps: Step[] = [];
  const rivals = later.filter((it) => it === later[0] || !outranks(older, it));
  for (const [index, holder] of rivals.entries()) {
    if (!holder.temporary || holder.created < older.created || holder.content.text === content.text) break;
    const validFrom = endOf(holder.standing);
    const validTo = earlier(rivals[index + 1]?.standing.validFrom, standing.validTo);
    if (validFrom === undefined || millis(validFrom) >= Math.min(to, expires)) break;
    if (millis(validFrom) >= end(validTo) || millis(validFrom) <= spanOf(holder.standing).from) continue;
    const times = { validFrom, validTo, expiresAt: standing.expiresAt };
    const origin = { session, derivedFrom: [...new Set([standing.id, originalOf(older)])] };
    steps.push(change(holder, { validTo: validFrom }), {
      type: "remember",
      draft: compact({ ...resumedContent(older), ...origin, ...times }),
    });
  }
  return steps;
}

function supersede(older: Version, { standing: { id, validFrom } }: Version): Step {
  const start = millis(validFrom) < millis(older.standing.validFrom) ? older.standing.validFrom : validFrom;
  return change(older, { validTo: earlier(older.standing.validTo, start), supersededBy: id });
}

/** It stays in the history, and holds for no time. */
function vacate(loser: Version, winner: Version): Step {
  return change(loser, { validTo: loser.standing.validFrom, supersededBy: winner.standing.id });
}

function change({ standing, content }: Version, changes: Partial<Version["standing"]>): Step {
  return { type: "restore", id: standing.id, to: { standing: { ...standing, ...changes }, content } };
}

function earlier(a: string | undefined, b: string | undefined): string | undefined {
  return end(b) < end(a) ? b : a;
}
