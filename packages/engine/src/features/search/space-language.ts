/** By how much the other languages must lead English. One text cannot give this much, and two sentences can. */
const LEAD = 4;
/** By what factor English must lead for a space to turn back. The gap keeps a mixed space from turning to and fro. */
const TURNS_BACK = 2;

/** Whether a space is mostly not in English, at each revision. It depends only on the texts written by then. */
export class SpaceLanguage {
  /** The revisions at which it turned: away from English, then back, and so on. */
  readonly #turns: number[] = [];
  #foreign = 0;
  #english = 0;

  /** Whether any text at all is not in English. */
  get hasForeign(): boolean {
    return this.#foreign > 0;
  }

  /** Counts the next text. */
  add(revision: number, foreignness: number): void {
    if (foreignness > 0) this.#foreign += foreignness;
    else this.#english -= foreignness;
    const turns =
      this.#turns.length % 2 === 0 ? this.#foreign >= this.#english + LEAD : this.#english > this.#foreign * TURNS_BACK;
    if (turns) this.#turns.push(revision);
  }

  isForeignAt(revision: number): boolean {
    return this.#turns.filter((turn) => turn <= revision).length % 2 === 1;
  }
}
