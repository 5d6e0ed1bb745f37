import { canAsk, type Draft, label, millis, type Standing } from "@annalist/core";
import type { Withdrawal } from "@annalist/engine";
import { exchangeAt, type Moment, type Turn } from "./forget-orders.ts";
import type { Importing } from "./importing.ts";
import { hasRequest } from "./pending-import.ts";

interface Chat {
  space: string;
  session: string;
  times: number[];
  /** What it had before the import, and what that has added. */
  turns: Turn[];
}

/** What led ChatGPT to save a memory, or to forget it, tells it too, though perhaps in other words. So an order takes that. */
export class OrderedExchanges {
  readonly #importing: Importing;
  readonly #chats = new Map<string, Chat>();

  private constructor(importing: Importing) {
    this.#importing = importing;
  }

  /** The moments are by their space. It must be called before anything is written. */
  static async of(importing: Importing, moments: Map<string, Moment[]>): Promise<OrderedExchanges> {
    const exchanges = new OrderedExchanges(importing);
    for (const [space, some] of moments) {
      for (const { session, at } of some) {
        const key = `${space} ${session}`;
        const chat = exchanges.#chats.get(key) ?? {
          space,
          session,
          times: [],
          turns: await exchanges.#stored(space, session),
        };
        exchanges.#chats.set(key, chat);
        chat.times.push(at);
      }
    }
    return exchanges;
  }

  add(space: string, draft: Draft): void {
    this.#chats.get(`${space} ${draft.session}`)?.turns.push(...turnsOf(draft));
  }

  /** How many turns go. The user's own request may get to some first, which a dry run cannot see, so those count too. */
  get count(): number {
    return [...this.#chats.values()].reduce((sum, { times, turns }) => sum + takenAt(times, turns).length, 0);
  }

  async forget(): Promise<void> {
    const { store, request } = this.#importing;
    for (const { space, session, times } of this.#chats.values()) {
      const withdrawals = takenAt(times, await this.#stored(space, session)).flatMap(({ id }) => (id ? asked(id) : []));
      if (withdrawals.length > 0) await store.withdrawImports(await store.named(space), withdrawals, request);
    }
  }

  async #stored(space: string, session: string): Promise<Turn[]> {
    const { store } = this.#importing;
    const turns: Turn[] = [];
    for await (const { content, standing } of store.labelled(await store.named(space), [label.session(session)]))
      turns.push(...turnsOf(content, standing));
    return turns;
  }
}

export function asked(id: string): Withdrawal {
  return { id, files: [], isAsked: true };
}

function takenAt(times: number[], turns: Turn[]): Turn[] {
  return [...new Set(times.flatMap((at) => exchangeAt(at, turns)))];
}

/** A request to forget is changed when it is obeyed. */
function turnsOf(draft: Draft, standing?: Standing): Turn[] {
  if (draft.kind !== "episodic" || !draft.source?.reference?.startsWith("chatgpt:")) return [];
  const { id, version = 1, validFrom = draft.validFrom } = standing ?? {};
  const isChanged = version > 1 || (canAsk(draft) && hasRequest(draft));
  return [{ id, role: draft.role, at: validFrom ? millis(validFrom) : Date.now(), isChanged }];
}
