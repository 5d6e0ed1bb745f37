import { AnnalistError, quote } from "./errors.ts";
import { label, labelsOf } from "./labels.ts";
import { spanOf, type Version } from "./version.ts";

/** The part of a space that a command touches: the current version of each memory, found by id or label. */
export class State {
  readonly #versions = new Map<string, Version>();
  readonly #labelled = new Map<string, Set<string>>();
  /** Which of the labels that the steps ask about are on earlier events. */
  readonly marks = new Set<string>();
  /** How many memories the space has, loaded for `eraseAll` alone. */
  count = 0;
  #newest = 0;

  put(version: Version): void {
    const { content, standing } = version;
    const known = this.#versions.get(standing.id)?.content === content;
    this.#versions.set(standing.id, version);
    this.#newest = Math.max(this.#newest, version.revision);
    if (known) return;
    const keyed = content.key === undefined ? [] : [label.key(content.key)];
    for (const name of [...keyed, ...labelsOf(content, version, standing.expiresAt)]) {
      this.#labelled.set(name, (this.#labelled.get(name) ?? new Set<string>()).add(standing.id));
    }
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

  /** The memories that hold a key for some time, forgotten and expired ones too, earliest first. */
  holders(key: string | undefined): Version[] {
    return (key === undefined ? [] : this.labelled(label.key(key)))
      .map((version) => ({ version, ...spanOf(version.standing) }))
      .filter(({ from, to }) => from < to)
      .sort((a, b) => a.from - b.from)
      .map(({ version }) => version);
  }
}
