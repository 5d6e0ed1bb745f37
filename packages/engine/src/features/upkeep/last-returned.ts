import { addToGroup, DAY, inRuns } from "@annalist/core";
import { LRUCache } from "lru-cache";
import type { Context, Lane } from "../../kernel/index.ts";

// A read leaves no event unless it is traced. So that retention can tell what is in use, the time at which each memory
// was last returned is kept beside the read models. If those are lost, every memory counts as returned at that time.

const SINCE = "returned since";
/** A memory's time is saved at most this often, and so may be this much too early. */
const PRECISION_MS = DAY / 24;
const SAVE_AFTER_MS = 1_000;
const SAVED_AT_ONCE = 500;

type Time = [name: string, at: number];

export interface Watched {
  lastReturned: LastReturned;
}

export class LastReturned {
  readonly #context: Context;
  readonly #lane: Lane;
  readonly #noted = new LRUCache<string, number>({ max: 50_000 });
  /** By space. */
  readonly #unsaved = new Map<string, Time[]>();
  #saving: Promise<void> = Promise.resolve();

  constructor(context: Context) {
    this.#context = context;
    const run = (): Promise<undefined> => this.save().then(() => undefined);
    this.#lane = context.work.add({ name: "save what was returned", run });
  }

  /** Notes that a space is being watched, and that some of its memories were returned. It is saved soon after. */
  note(space: string, ids: string[] = []): void {
    const at = this.#context.clock();
    for (const name of [SINCE, ...ids.map(nameOf)]) {
      const key = `${space}\n${name}`;
      if (Math.abs(at - (this.#noted.get(key) ?? -Infinity)) < PRECISION_MS) continue;
      this.#noted.set(key, at);
      addToGroup(this.#unsaved, space, [name, at]);
      this.#lane.schedule("", SAVE_AFTER_MS);
    }
  }

  /** The latest time at which a memory may have been returned. */
  async of(space: string, id: string): Promise<number> {
    const { bookmarks, clock } = this.#context;
    this.note(space);
    await this.save();
    const [since = clock(), last = 0] = await Promise.all(
      [SINCE, nameOf(id)].map((name) => bookmarks.get(space, name)),
    );
    return Math.max(Number(since), Number(last) + PRECISION_MS);
  }

  /** What cannot be saved now is tried again with the next. */
  save(): Promise<void> {
    this.#saving = this.#saving
      .then(async () => {
        for (const [space, times] of [...this.#unsaved]) await this.#saveIn(space, times);
      })
      .catch(() => {});
    return this.#saving;
  }

  /** Times that are noted meanwhile join the end of the list, and wait for the next time. */
  async #saveIn(space: string, times: Time[]): Promise<void> {
    const { bookmarks } = this.#context;
    for (const some of [...inRuns(times, SAVED_AT_ONCE)]) {
      const since = some.find(([name]) => name === SINCE);
      const start = since && (await bookmarks.get(space, SINCE)) === undefined ? [since] : [];
      await bookmarks.setAll(space, [...start, ...some.filter(([name]) => name !== SINCE)]);
      times.splice(0, some.length);
    }
    if (times.length === 0) this.#unsaved.delete(space);
  }
}

function nameOf(id: string): string {
  return `returned ${id}`;
}
