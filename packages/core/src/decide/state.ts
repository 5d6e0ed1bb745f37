import { AnnalistError, quote } from "../model/errors.ts";
import type { Decision } from "../model/event.ts";
import { labelsOf } from "../model/labels.ts";
import { evolve, type LogPosition, type Span, spanOf, type Version } from "../model/version.ts";

export type Holder = Span & { version: Version };

/** The part of a space that a command touches: the current version of each memory, found by id or label. */
export class State {
  readonly #versions = new Map<string, Version>();
  readonly #labelled = new Map<string, Set<string>>();
  readonly #holders = new Map<string, Map<string, Holder>>();
  /** Which of the ids that an `erase` names were erased before. */
  readonly erased = new Set<string>();
  /** What the trace that a `markUsed` cites returned, if there is such a trace. */
  traced?: Set<string>;
  /** How many memories the space has, loaded for `eraseAll` alone. */
  count = 0;
  #newest = 0;

  put(version: Version): void {
    const { content, standing } = version;
    const known = this.#versions.get(standing.id)?.content === content;
    this.#versions.set(standing.id, version);
    this.#newest = Math.max(this.#newest, version.revision);
    if (content.key !== undefined) {
      const holders = this.#holders.get(content.key) ?? new Map<string, Holder>();
      this.#holders.set(content.key, holders.set(standing.id, { version, ...spanOf(standing) }));
    }
    if (known) return;
    for (const name of labelsOf(content, version, standing.expiresAt)) {
      this.#labelled.set(name, (this.#labelled.get(name) ?? new Set<string>()).add(standing.id));
    }
  }

  /** Takes in the versions that a decision makes, so that the next one sees them. */
  fold(decision: Decision, place: LogPosition): void {
    for (const version of evolve(this.find, decision, place)) this.put(version);
  }

  changedAfter(revision: number): boolean {
    return this.#newest > revision;
  }

  find = (id: string): Version | undefined => this.#versions.get(id);

  get(id: string, field: string): Version {
    const version = this.find(id);
    if (version) return version;
    throw new AnnalistError("not_found", `${field}: this space has no memory ${quote(id)}`);
  }

  labelled(name: string): Version[] {
    return [...(this.#labelled.get(name) ?? [])].flatMap((id) => this.find(id) ?? []);
  }

  /** The memories that hold a key for some time, forgotten and expired ones too. */
  holders(key: string | undefined): Holder[] {
    const all = (key !== undefined && this.#holders.get(key)?.values()) || [];
    return [...all].filter(({ from, to }) => from < to);
  }
}
