import { AnnalistError, type Damaged, isWithin, type StoreRequest } from "@annalist/core";
import { retryAfterReset } from "./async/reset.ts";
import { stopsSpace } from "./log/chain.ts";
import type { EventLog, ReadModels } from "./ports/index.ts";

// Choosing some of a store's spaces, and working through them so that a damaged one holds no other up.

/** Whether the caller may know of a space. */
export type SpaceFilter = (space: string) => boolean;

export type Selection = StoreRequest<"catchUp">;

/** How many damaged spaces one message names. */
const MOST_NAMED = 20;

/** The selected spaces that have events, by name. With a `limit`, it stops once it has that many. */
export async function loggedSpaces(
  { log }: { log: EventLog },
  selection: Selection = {},
  sees: SpaceFilter = () => true,
  { after, limit = Infinity }: { after?: string; limit?: number } = {},
): Promise<string[]> {
  const spaces: string[] = [];
  for await (const page of log.spaces(selection.space ?? selection.prefix, after)) {
    for (const space of page.filter(selector(selection, sees))) spaces.push(space);
    // A space comes before all those under it.
    if (spaces.length >= limit || (selection.space && page.length > 0)) break;
  }
  return spaces.slice(0, limit);
}

/** Also those that were projected once and that the log has lost since, so that the loss is reported. */
export async function knownSpaces(
  storage: ReadModels & { log: EventLog },
  selection: Selection,
  sees: SpaceFilter,
): Promise<string[]> {
  const projected = (await retryAfterReset(() => storage.memories.spaces())).filter(selector(selection, sees));
  return [...new Set([...(await loggedSpaces(storage, selection, sees)), ...projected])].sort();
}

export function selector({ prefix, space: only }: Selection, sees: SpaceFilter): SpaceFilter {
  return (space) => sees(space) && (only ?? space) === space && isWithin(space, prefix ?? space);
}

/** Raised once all the work that could be done has been. */
export class PartialFailure extends AnnalistError {}

/** Collects the spaces that some work had to pass over. */
export class Damage {
  readonly #errors = new Map<string, AnnalistError>();
  readonly #failAtOnce: boolean;

  /** `failAtOnce` is for work on one named space, which has no others to finish. */
  constructor({ failAtOnce = false } = {}) {
    this.#failAtOnce = failAtOnce;
  }

  /** Takes note of an error that is one space's own, and gives its message. Any other is thrown. */
  note(space: string, error: unknown): string {
    if (!stopsSpace(error) || this.#failAtOnce) throw error;
    this.#errors.set(space, error);
    return error.message;
  }

  /** Works on each space in turn, and gives the results of the healthy ones. */
  async each<T>(spaces: Iterable<string>, work: (space: string) => Promise<T>): Promise<T[]> {
    const results: T[] = [];
    for (const space of spaces) {
      try {
        results.push(await work(space));
      } catch (error) {
        this.note(space, error);
      }
    }
    return results;
  }

  /** For a result to include. */
  get report(): { damaged?: Damaged } {
    const damaged = [...this.#errors].map(([space, { message }]) => ({ space, message }));
    return damaged.length > 0 ? { damaged } : {};
  }

  /** `done` says what became of the healthy spaces. */
  throwIfAny(done = "any other spaces were finished"): void {
    const errors = [...this.#errors.values()];
    if (!errors[0]) return;
    const named = errors.slice(0, MOST_NAMED).map(({ message }) => message);
    const more = errors.length > MOST_NAMED ? [`${errors.length - MOST_NAMED} more spaces are damaged`] : [];
    throw new PartialFailure(errors[0].code, `${[...named, ...more].join(". ")} (${done})`, { cause: errors[0] });
  }
}

/** Works on each space in turn. A damaged one fails the whole, but only once the others are done. */
export async function eachSpace<T>(
  spaces: Iterable<string>,
  work: (space: string) => Promise<T>,
  done?: string,
): Promise<T[]> {
  const damage = new Damage();
  const results = await damage.each(spaces, work);
  damage.throwIfAny(done);
  return results;
}
