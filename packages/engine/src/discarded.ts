import { AnnalistError } from "@annalist/core";

/** Enough for each read model to be found damaged in turn, and once more. */
const TRIES = 4;

/** A read model was damaged, and its adapter has emptied it. Whatever relied on it must start again, by catching it up. */
export class Discarded extends AnnalistError {
  constructor() {
    super("unavailable", "a damaged read model is being made again from the log; try again");
  }
}

/** For work that has changed nothing but read models by the time that it may meet one. */
export async function healing<T>(work: (again: boolean) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work(tries > 1);
    } catch (error) {
      if (!(error instanceof Discarded) || tries === TRIES) throw error;
    }
  }
}
