import { AnnalistError, label, normalized, parse, quote, spaceName, type Version } from "@annalist/core";
import { isOwnerless, unrecordedIn } from "./again/unrecorded.ts";
import type { Importing } from "./importing.ts";
import type { Owner, Waiting } from "./pending-import.ts";

/** The formats in which earlier releases read an owner, by the kind of id that they have. */
const OWNED: Record<Owner["kind"], RegExp> = { user: /^(mem0|graphiti-\w+|csv|json):/, account: /^claude-/ };
/** No owner has this id. */
const NOBODY = "";

/**
 * Which space each item goes to. The space that was given holds one owner at most, whichever file brings them, and each
 * of the others has a space under it.
 */
export class Destinations {
  /** The spaces that items go to. */
  readonly spaces = new Set<string>();
  readonly #importing: Importing;
  /** For each kind of id, whose the given space is. */
  readonly #holders = new Map<string, string>();
  /** The items that an earlier release put in the given space. */
  #unrecorded = new Set<string>();
  /** The spaces that an earlier release made for the speakers of a chat. */
  readonly #formerSpaces = new Set<string>();

  private constructor(importing: Importing) {
    this.#importing = importing;
  }

  /** Names each space that will be written to, before any is. */
  static async of(importing: Importing): Promise<Destinations> {
    const { store, request, pending, authorize } = importing;
    const destinations = new Destinations(importing);
    if (request.space !== undefined && pending.owners.size > 0) await destinations.#findHolders(request.space);
    const formerSpaces = new Set<string>();
    for await (const waiting of pending.items()) {
      if (waiting.retracted !== "misread") destinations.spaces.add(destinations.of(waiting));
      if (waiting.formerOwner) formerSpaces.add(`${request.space}:${waiting.formerOwner}`);
    }
    for (const space of destinations.spaces) authorize(space);
    for (const space of formerSpaces) {
      const isReachable = spaceName.safeParse(space).success && destinations.#mayWrite(space);
      if (isReachable && !(await store.named(space)).isNew) destinations.#formerSpaces.add(space);
    }
    return destinations;
  }

  of({ owner, space }: Waiting): string {
    const { request, pending } = this.#importing;
    const given = request.space;
    if (given === undefined && space === undefined) {
      const found = "this format does not say whose memories it holds";
      throw new AnnalistError("invalid", `space: ${found}, so name the space to put them in`);
    }
    const isApart =
      space === undefined ? owner && this.#holders.get(owner.kind) !== owner.id : pending.sourceSpaces.size > 1;
    const name =
      given === undefined ? space : isApart ? `${given}:${normalized(space ?? owner?.id ?? "", "NFC")}` : given;
    return parse(spaceName, name, "space");
  }

  /** The other space in which an earlier release may have put an item. */
  formerOf(waiting: Waiting): string | undefined {
    const given = this.#importing.request.space;
    const candidates = [
      this.#formerSpaces.has(`${given}:${waiting.formerOwner}`) && `${given}:${waiting.formerOwner}`,
      this.#wasInGiven(waiting) && given,
    ];
    return candidates.find((it) => it && it !== this.of(waiting)) || undefined;
  }

  /** The spaces that may have memories of the source, with those of the owners whom it no longer names. */
  async reachable(): Promise<Set<string>> {
    const { store, request, pending } = this.#importing;
    if (request.space === undefined) return this.spaces;
    const under = pending.owners.size > 0 ? await store.spaces(request.space) : [];
    return new Set([
      ...this.spaces,
      ...[request.space, ...under.map(({ name }) => name)].filter((it) => this.#mayWrite(it)),
    ]);
  }

  #mayWrite(space: string): boolean {
    try {
      this.#importing.authorize(space);
      return true;
    } catch {
      return false;
    }
  }

  #wasInGiven({ draft, formers = [] }: Waiting): boolean {
    return [draft.source?.fingerprint ?? "", ...formers].some((it) => this.#unrecorded.has(label.imported(it)));
  }

  async #findHolders(given: string): Promise<void> {
    const { store, pending, report } = this.#importing;
    const space = await store.named(given);
    const unrecorded = await unrecordedIn(store, space, pending.ownedKinds);
    this.#unrecorded = new Set(unrecorded.map(({ content }) => label.imported(content.source?.fingerprint ?? "")));

    const owners = [...pending.owners.values()];
    for (const kind of new Set(owners.map((it) => it.kind))) {
      let holder: string | undefined;
      for await (const { content } of store.labelled(space, [label.owned(kind)])) {
        holder = content.imported?.owner?.id;
        break;
      }
      holder ??= await this.#unrecordedHolder(kind, unrecorded);
      const [sole] = owners;
      if (!sole || owners.length > 1) {
        this.#holders.set(kind, holder ?? NOBODY);
        continue;
      }
      const own = `${given}:${sole.id}`;
      const mayTake = given.endsWith(`:${sole.id}`)
        ? !holder
        : holder === undefined && !sole.isId && (await store.named(own)).isNew;
      this.#holders.set(kind, mayTake ? sole.id : (holder ?? NOBODY));
      if (!mayTake && holder !== sole.id && (holder !== undefined || !sole.isId)) {
        report.warnings.add(`The memories of ${quote(sole.id)} are in ${own}, apart from those of other owners.`);
      }
    }
  }

  /** Where an earlier release filled the given space: the one owner whose items it has, or else nobody. */
  async #unrecordedHolder(kind: Owner["kind"], unrecorded: Version[]): Promise<string | undefined> {
    if (unrecorded.length === 0) return undefined;
    const present = new Set<string>();
    for await (const it of this.#importing.pending.items())
      if (it.owner && this.#wasInGiven(it)) present.add(it.owner.id);
    if (present.size > 0) return present.size === 1 ? [...present][0] : NOBODY;
    const mayBeOwned = (it: Version): boolean =>
      OWNED[kind].test(it.content.source?.reference ?? "") && !isOwnerless(it);
    return unrecorded.some(mayBeOwned) ? NOBODY : undefined;
  }
}
