import { useEffect, useRef, useState } from "preact/hooks";
import { useAnswer } from "./answer.tsx";
import { knownDamage, noteDamage, reviseDamage } from "./damage.ts";
import { usePoll } from "./poll.ts";
import { hasCode } from "./problem.tsx";
import type { Session } from "./session.ts";

/** A request that hangs takes a minute to fail, so the page says that it is out of touch after this many polls. */
const SILENT_POLLS = 3;

/** What has happened in the store since signing in. Each number only grows. */
export interface News {
  /** An erasure in one space can take words from another's page, such as a query that read both. */
  erasures: number;
  /** How many of those may have been in one space. */
  erasuresIn(space: string): number;
  newSpaces: number;
  /** How often a lost connection has come back. */
  returns: number;
  /** Whether the server has stopped answering. */
  away: boolean;
}

/** Follows the log from where it ended at signing in, which is before any page read anything. */
export function useNews({ store, position }: Session, onRefused: (error: unknown) => void): News {
  const heard = useRef({ position, erasures: 0, unplaced: 0, placed: new Map<string, number>(), newSpaces: 0 }).current;

  async function listen(): Promise<void> {
    const news = await store.news({ after: heard.position }).catch(async (error) => {
      // The server has another log now, as after a restore.
      if (hasCode(error, "invalid")) return { ...(await store.news()), erased: true };
      throw error;
    });
    noteDamage(news);
    for (const { space, isNew, erased } of news.spaces) {
      if (isNew) heard.newSpaces++;
      if (erased) heard.placed.set(space, (heard.placed.get(space) ?? 0) + 1);
    }
    if (news.erased) heard.erasures++;
    if (news.erased && !news.spaces.some(({ erased }) => erased)) heard.unplaced++;
    heard.position = news.position;
    // The name of a damaged space goes with that space.
    for (const finding of news.erased ? knownDamage() : []) {
      const { spaces, damaged } = await store.spaces({ space: finding.space });
      if (spaces.length === 0 && !damaged) reviseDamage([finding]);
    }
  }
  const { error, stale, again } = useAnswer(listen, []);
  const [returns, setReturns] = useState(0);
  const [silentPolls, setSilentPolls] = useState(0);
  const failed = error !== undefined;
  usePoll(() => {
    setSilentPolls(stale ? silentPolls + 1 : 0);
    if (!stale) again();
  });
  useEffect(() => void (hasCode(error, "unauthorized") && onRefused(error)), [error]);
  useEffect(() => (failed ? () => setReturns((count) => count + 1) : undefined), [failed]);
  const { erasures, newSpaces, placed, unplaced } = heard;
  const erasuresIn = (space: string): number => (placed.get(space) ?? 0) + unplaced;
  return { erasures, erasuresIn, newSpaces, returns, away: failed || (stale && silentPolls >= SILENT_POLLS) };
}
