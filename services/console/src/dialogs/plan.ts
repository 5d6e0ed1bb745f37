import { canonical, isUnavailable } from "@annalist/core";
import { type Answer, useAnswer } from "../answer.tsx";

export interface Plan<T> extends Answer<T> {
  /** Makes the dry run again, just before the action. It throws unless that reaches what the dialog shows. */
  confirm(again?: () => Promise<T>): Promise<T>;
}

/** An action's dry run. `reachOf` picks the part of it that the user agrees to. */
export function usePlan<T>(dryRun: () => Promise<T>, reachOf: (plan: T) => unknown, inputs: unknown[] = []): Plan<T> {
  const answer = useAnswer(dryRun, inputs);
  async function confirm(again = dryRun): Promise<T> {
    const { value: shown, outdated } = answer;
    if (!shown || outdated) throw new Error("Nothing was done, because you have not seen what it would reach.");
    const fresh = await again().catch((cause) => {
      throw isUnavailable(cause) ? new Error("Nothing was done, because the server did not answer.", { cause }) : cause;
    });
    if (canonical(reachOf(fresh)) === canonical(reachOf(shown))) return fresh;
    answer.again();
    throw new Error("Nothing was done, because what it would reach has changed. Look again before you confirm.");
  }
  return { ...answer, confirm };
}
