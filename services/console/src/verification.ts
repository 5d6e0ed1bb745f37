import type { RemoteStore, Verification } from "@annalist/client";
import { type Damaged, iso, isWithin } from "@annalist/core";
import { useEffect, useRef, useState } from "preact/hooks";
import { knownDamage, reviseDamage, useDamage } from "./damage.ts";
import { usePoll } from "./poll.ts";

/** Verifying reads every event, so a part of the store that is larger than this is verified only when asked. */
const SMALL = { spaces: 200, events: 20_000 };
/** The pause after each verification is this many times as long as it took, and no shorter than the least. */
const PAUSE = { factor: 10, leastMs: 2_000 };

export interface Scope {
  space?: string;
  prefix?: string;
}

export interface Verifying {
  /** The last verification that finished. */
  last?: { spaces: Verification[]; at: string };
  /** Why a later one did not. */
  error?: unknown;
  /** Whether the first one, or one that was asked for, is under way. */
  waiting?: boolean;
  /** What has been found in these spaces, by a verification or by any other request. */
  damage: Damaged;
  now(): void;
}

/** Verifies again and again, since an old event can be changed at any time. */
export function useVerification(store: RemoteStore, scope: Scope): Verifying {
  const [state, setState] = useState<Omit<Verifying, "now" | "damage">>({ waiting: true });
  const run = useRef<{ nextAt: number; noted?: { head: string; stream: string } }>({ nextAt: 0 }).current;

  const isInScope = ({ space }: Damaged[number]): boolean =>
    space === (scope.space ?? space) && isWithin(space, scope.prefix ?? space);

  async function verify(): Promise<Verification[]> {
    if (scope.space === undefined) return (await store.verify(scope)).spaces;
    const { noted } = run;
    // The head of the last time exposes a log that has been hashed anew since.
    const result = await store.space(scope.space).verify({ head: noted?.head });
    if (result.ok) {
      const stream = noted?.stream ?? (await streamOf(store, scope.space));
      run.noted = stream === undefined ? undefined : { head: result.head, stream };
    } else if (noted && noted.stream !== (await streamOf(store, scope.space).catch(() => noted.stream))) {
      // The space was erased, which left its name free for another log.
      run.noted = undefined;
      return verify();
    }
    return [result];
  }

  async function check(asked: boolean): Promise<void> {
    const start = performance.now();
    run.nextAt = Infinity;
    try {
      if (!asked && !(await isSmall(store, scope))) return setState(({ last }) => ({ last }));
      const earlier = knownDamage().filter(isInScope);
      const last = { at: iso(Date.now()), spaces: await verify() };
      reviseDamage(
        earlier,
        last.spaces.flatMap(({ space, problem }) => (problem ? { space, message: problem.message } : [])),
      );
      setState({ last });
    } catch (error) {
      setState(({ last }) => ({ last, error }));
    }
    run.nextAt = performance.now() + Math.max(PAUSE.leastMs, PAUSE.factor * (performance.now() - start));
  }

  useEffect(() => void check(false), []);
  usePoll(() => performance.now() >= run.nextAt && check(false));
  function now(): void {
    if (state.waiting) return;
    setState({ ...state, waiting: true });
    void check(true);
  }
  return { ...state, damage: useDamage().filter(isInScope), now };
}

/** The id of the log that a name stands for now, if it has any event. */
async function streamOf(store: RemoteStore, name: string): Promise<string | undefined> {
  for await (const { stream = name } of store.space(name).events({ salvage: true })) return stream;
  return undefined;
}

async function isSmall(store: RemoteStore, scope: Scope): Promise<boolean> {
  const { spaces, cursor } = await store.spaces({ ...scope, limit: SMALL.spaces });
  return !cursor && eventsIn(spaces) <= SMALL.events;
}

export function eventsIn(spaces: { revision: number }[] = []): number {
  return spaces.reduce((sum, { revision }) => sum + revision, 0);
}
