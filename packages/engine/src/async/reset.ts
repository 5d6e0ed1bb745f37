import { AnnalistError } from "@annalist/core";

/** Enough for each read model to be found damaged in turn, and once more. */
const TRIES = 4;

/** A read model was damaged, and its adapter has emptied it. Whatever relied on it must start again, by catching it up. */
export class ReadModelReset extends AnnalistError {
  constructor() {
    super("unavailable", "a damaged read model is being rebuilt from the log; try again");
  }
}

/** Starts work again when it meets one, so long as that is `harmless`. It is, for work that changes only read models. */
export async function retryAfterReset<T>(work: (again: boolean) => Promise<T>, harmless = () => true): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await work(tries > 1);
    } catch (error) {
      if (!(error instanceof ReadModelReset) || tries === TRIES || !harmless()) throw error;
    }
  }
}
