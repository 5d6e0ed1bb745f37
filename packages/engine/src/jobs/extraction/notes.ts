import { inRuns, isFact, label, type Step, type Version } from "@annalist/core";
import { z } from "zod";
import { hashLabel } from "../../log/hashes.ts";
import type { RowQuery } from "../../ports/index.ts";
import { versionsOf } from "../../read/memories.ts";
import { type ReadContext, snapshotOf } from "../../read/snapshot.ts";
import type { Conversation } from "../conversations.ts";

// A note says which turns have been read. It holds only their ids and is derived from nothing, so no erasure or
// rollback of a turn or a fact makes a turn unread.

/** A note's value: for each turn, how many facts came from it, or null if that is not known. */
const factCounts = z.record(z.string(), z.int().nullable());
type FactCounts = z.output<typeof factCounts>;

const TURNS_PER_NOTE = 1_000;

export function noteOf(session: string, model: string, value: FactCounts): Step {
  const text = `Turns read for facts: ${Object.keys(value).length}`;
  return { type: "remember", draft: { kind: "state", session, text, value, metadata: { job: "extraction", model } } };
}

/** The notes of one session. */
export class Notes {
  readonly #context: ReadContext;
  readonly #space: string;
  readonly #session: string;
  readonly #read = new Map<string, { facts: number | null; noted: number; note: string }>();
  /** The turns that only a note of the first release names. Such a note is erased with any one of its turns. */
  readonly #fragile = new Set<string>();
  #revision = 0;

  private constructor(context: ReadContext, space: string, session: string) {
    this.#context = context;
    this.#space = space;
    this.#session = session;
  }

  /** The notes that bear on a conversation's turns: those that were left open, and any after the first other turn. */
  static async of(context: ReadContext, space: string, { session, whole, open, turns }: Conversation): Promise<Notes> {
    const notes = new Notes(context, space, session);
    if (whole) return notes;
    const { revision } = await snapshotOf(context, space, undefined);
    await notes.#takeIn({ revision, ids: open });
    notes.#revision = turns.find(({ id }) => !notes.hasRead(id))?.created ?? revision;
    return notes;
  }

  /** Takes in the notes that were written since the last call. */
  async catchUp(revision: number): Promise<void> {
    await this.#takeIn({ revision, after: this.#revision });
    this.#revision = revision;
  }

  /** Forgotten notes count too. */
  async #takeIn(query: RowQuery): Promise<void> {
    const labels = [hashLabel(this.#space, label.extraction(this.#session))];
    const notes = await versionsOf(this.#context, this.#space, { ...query, labels });
    for (const { content, created, standing, derivedFrom = [] } of notes) {
      for (const id of derivedFrom) this.#fragile.add(id);
      for (const [id, facts] of Object.entries(factCounts.safeParse(content.value).data ?? {})) {
        this.#read.set(id, { facts, noted: created, note: standing.id });
        this.#fragile.delete(id);
      }
    }
  }

  /** The ids of the notes that name some turns. */
  async naming(turns: string[]): Promise<string[]> {
    await this.catchUp((await snapshotOf(this.#context, this.#space, undefined)).revision);
    return [...new Set(turns.flatMap((id) => this.#read.get(id)?.note ?? []))];
  }

  hasRead(id: string): boolean {
    return this.#read.has(id) || this.#fragile.has(id);
  }

  /** Notes that take over from those of the first release. */
  replacements(model: string): Step[] {
    return [...inRuns([...this.#fragile], TURNS_PER_NOTE)].map((ids) =>
      noteOf(this.#session, model, Object.fromEntries(ids.map((id) => [id, null]))),
    );
  }

  /** Those turns whose facts are all as they were extracted. Shown any other again, a model could bring a fact back. */
  async withFactsIntact(turns: Version[]): Promise<Version[]> {
    const { revision } = await snapshotOf(this.#context, this.#space, undefined);
    await this.catchUp(revision);
    const labels = turns.map(({ standing }) => hashLabel(this.#space, label.derivedFrom(standing.id)));
    const derived = await versionsOf(this.#context, this.#space, { revision, labels });
    const intact = derived.filter(({ content, standing }) => isFact(content) && standing.version === 1);
    return turns.filter(({ standing: { id } }) => {
      const { facts, noted = 0 } = this.#read.get(id) ?? {};
      return intact.filter((fact) => fact.created < noted && fact.derivedFrom?.includes(id)).length === facts;
    });
  }
}
