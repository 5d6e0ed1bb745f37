/** A turn's place in its session, which it keeps through all its corrections. */
export interface Turn {
  id: string;
  session: string;
  place: number;
  previous?: Turn;
  next?: Turn;
}

/** The turns of each session, linked in order. */
export class Threads {
  readonly #last = new Map<string, Turn | undefined>();

  add(id: string, session: string, place: number): Turn {
    let previous = this.#last.get(session);
    let next: Turn | undefined;
    while (previous && previous.place > place) [previous, next] = [previous.previous, previous];
    const turn: Turn = { id, session, place, previous, next };
    if (previous) previous.next = turn;
    if (next) next.previous = turn;
    else this.#last.set(session, turn);
    return turn;
  }

  /** It leaves no gap, just as if the turn had never been added. */
  remove({ session, previous, next }: Turn): void {
    if (previous) previous.next = next;
    if (next) next.previous = previous;
    else this.#last.set(session, previous);
  }
}
