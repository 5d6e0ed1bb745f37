import { addToGroup, type Draft, label, type Version } from "@annalist/core";

/** The memories that earlier imports made and did not replace. Each is given out once, so that no two steps change it. */
export class EarlierImports {
  readonly #byItem = new Map<string, Version[]>();

  /** `imported` includes their successors, which may have been revised since and so have another identity. */
  constructor(versions: Version[], imported: Version[]) {
    const ids = new Set(imported.map(({ standing }) => standing.id));
    for (const version of versions) {
      if (ids.has(version.standing.supersededBy ?? "")) continue;
      addToGroup(this.#byItem, label.imported(fingerprintOf(version.content)), version);
    }
  }

  /** An item's memory. ff9c6bc gave one identity to equal facts of different notes, so there may be several to choose from. */
  take(fingerprint = ""): Version | undefined {
    const made = this.#byItem.get(label.imported(fingerprint)) ?? [];
    const exact = made.findLastIndex(({ content }) => fingerprintOf(content) === fingerprint);
    return made.splice(exact >= 0 ? exact : made.length - 1, 1)[0];
  }

  takeAll(fingerprint: string): Version[] {
    return this.#byItem.get(label.imported(fingerprint))?.splice(0) ?? [];
  }

  /** ff9c6bc made two memories of an item that its source held twice. These are the ones besides `kept`. */
  takeCopies(kept: Version | undefined): Version[] {
    if (!kept || kept.standing.version > 1) return [];
    const identity = label.imported(fingerprintOf(kept.content));
    const others = this.#byItem.get(identity) ?? [];
    const isCopy = ({ content, standing }: Version): boolean =>
      standing.version === 1 && content.text === kept.content.text;
    this.#byItem.set(
      identity,
      others.filter((it) => !isCopy(it)),
    );
    return others.filter(isCopy);
  }
}

export function fingerprintOf({ source }: Pick<Draft, "source">): string {
  return source?.fingerprint ?? "";
}
