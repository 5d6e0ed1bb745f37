import { AnnalistError } from "../model/errors.ts";
import type { Decision, Standing } from "../model/event.ts";
import { compact } from "../model/fields.ts";
import type { Cause } from "../model/memory.ts";
import { end, millis } from "../model/time.ts";
import type { Version } from "../model/version.ts";

// The parts that decisions are made of.

/** What a decision needs from outside: the time, and ids that nothing has yet. */
export interface DecisionContext {
  now: string;
  newId(): string;
}

/** Whether a decision changes nothing, and is worth recording only as the receipt for an idempotency key. */
export function isReceipt({ data }: Decision): boolean {
  return data.type === "confirmed" || (data.type === "erased" && data.ids.length === 0);
}

export function confirm({ standing: { id, version } }: Version): Decision {
  return { data: { type: "confirmed", id, version } };
}

export function bumpVersion(standing: Standing, changes: Partial<Standing>): Standing {
  return compact(Object.assign({}, standing, changes, { version: standing.version + 1 }));
}

/** The standing of a memory that is forgotten for these causes, or not at all if there are none. */
export function withCauses(standing: Standing, causes: Cause[]): Standing {
  const isPlain = causes.length <= 1 && causes.every(({ id, by, alone }) => id === standing.id && !by && !alone);
  return compact({ ...standing, forgotten: causes.length > 0 || undefined, causes: isPlain ? undefined : causes });
}

/** What a decision changes of several memories, gathered so that each gets one new content and one new standing. */
export class Edits {
  readonly #edited = new Map<Version, Version>();

  has(version: Version): boolean {
    return this.#edited.has(version);
  }

  latest(version: Version): Version {
    return this.#edited.get(version) ?? version;
  }

  set(version: Version, changes: Partial<Pick<Version, "standing" | "content" | "derivedFrom">>): void {
    this.#edited.set(version, { ...this.latest(version), ...changes });
  }

  drop(version: Version): void {
    this.#edited.delete(version);
  }

  /** An event for each memory that has new content or new sources. */
  revisions(): Decision[] {
    return [...this.#edited].flatMap(([before, { content, session, derivedFrom }]): Decision | [] => {
      if (!this.#isRevised(before)) return [];
      const standings: [Standing] = [bumpVersion(before.standing, {})];
      const data = compact({ type: "revised" as const, id: before.standing.id, session, derivedFrom, standings });
      return { data, content, unexplained: true };
    });
  }

  /** All of it as an event of `root`, which lists each memory whose standing or content changes. Nothing if none does. */
  as(type: "forgotten" | "reinstated", root: Version): Decision | undefined {
    if (this.#edited.size === 0) return undefined;
    const standingOf = (before: Version): Standing => {
      const { standing } = this.latest(before);
      return { ...standing, version: standing.version + (this.#isRevised(before) ? 2 : 1) };
    };
    const others = [...this.#edited].filter(
      ([before, { standing, content }]) =>
        before !== root && (standing !== before.standing || content !== before.content),
    );
    const standings: [Standing, ...Standing[]] = [standingOf(root), ...others.map(([before]) => standingOf(before))];
    return { data: { type, id: root.standing.id, standings }, companions: this.revisions() };
  }

  #isRevised(before: Version): boolean {
    const { content, derivedFrom } = this.latest(before);
    return content !== before.content || derivedFrom !== before.derivedFrom;
  }
}

export function checkInterval(validFrom: string, validTo: string | undefined): void {
  if (end(validTo) <= millis(validFrom)) {
    throw new AnnalistError("invalid", `validTo: ${validTo} must be later than validFrom, which is ${validFrom}`);
  }
}

export function joined(...lists: (string[] | undefined)[]): string[] | undefined {
  const ids = [...new Set(lists.flatMap((list) => list ?? []))];
  return ids.length > 0 ? ids : undefined;
}
