/** The speakers of an export. Two who have one name are told apart by the second one's id. */
export class People {
  readonly #names = new Map<string, string>();
  readonly #taken = new Set<string>();

  add(id: string, name: string): void {
    if (this.#names.has(id)) return;
    this.#names.set(id, this.#taken.has(name) ? `${name} (${id})` : name);
    this.#taken.add(name);
  }

  nameOf(id: string): string | undefined {
    return this.#names.get(id);
  }
}
