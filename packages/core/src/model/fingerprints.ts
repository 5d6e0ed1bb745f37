import { tellingStemsOf } from "../text/repetition.ts";
import { uncutOf } from "./cuts.ts";
import { canonical } from "./json.ts";
import type { Content, Draft } from "./memory.ts";
import { MINUTE, millis } from "./time.ts";
import type { Version } from "./version.ts";

// An erasure records the fingerprints of what it takes, so that the same chat or file does not bring that back.
// Only their hashes are stored.

/** A turn with fewer letters than this, such as "Sounds good", may well be said again. */
const DISTINCT_LENGTH = 12;
/** Claude Code copies a session's turns into its forks, and does not always say where they came from. */
const FORKING = "claude-code:";

export const fingerprint = {
  /** An imported item by its own fingerprint or, if it comes from an export of this space, by its id. */
  item: (name: string): string => canonical(["item", name]),
  /** A paragraph or a row, which has another fingerprint once its note is renamed or what stands around it changes. */
  inFiles: ({ files = [], block, wording }: Content["imported"] = {}): string[] =>
    files.flatMap((file) => [block, wording].flatMap((it) => (it ? canonical(["block", file, it]) : []))),
  chunk: (document: string, text: string): string => canonical(["chunk", document, text]),
  /**
   * A turn by its words, and by its message's id or its time. With no such `stamp`, words that are `distinct` identify it
   * by themselves, and those that are `common` only beside another erased turn.
   */
  turn: (session: string, { role, text }: Partial<Content>, stamp: "distinct" | "common" | string | number): string =>
    canonical(["turn", session, role, text?.trim(), stamp]),
  /**
   * A turn in whichever fork of its session, by its words and the minute in which it was said. A hook's time for it is not
   * quite its transcript's, so a look-up takes the `minutes` around too.
   */
  inForks: ({ session, role, text, validFrom }: Partial<Draft>, minutes = [-1, 0, 1]): string[] =>
    session?.startsWith(FORKING) && validFrom
      ? minutes.map((it) =>
          canonical(["fork", role, text?.replace(/\s+/g, ""), Math.floor(millis(validFrom) / MINUTE) + it]),
        )
      : [],
};

/** Whether a turn's words are enough to know it by. */
export function areDistinct(words: string): boolean {
  return (words.length >= DISTINCT_LENGTH || /\d/.test(words)) && tellingStemsOf(words).size > 0;
}

/** What a retention rule erased is not secret, only old, so its words are `common`. */
export function fingerprintsOf({ content, session, standing }: Version, isOld: boolean): string[] {
  const { kind, role, source, metadata } = content;
  const { text } = uncutOf(content);
  const found = [standing.id, source?.fingerprint ?? []].flat().map(fingerprint.item);
  found.push(...fingerprint.inFiles(content.imported));
  if (kind === "knowledge" && typeof metadata?.document === "string") {
    found.push(fingerprint.chunk(metadata.document, text));
  }
  if (kind !== "episodic" || session === undefined) return found;
  found.push(...fingerprint.inForks({ session, role, text, validFrom: standing.validFrom }, [0]));
  const isDistinct = !isOld && areDistinct(text);
  const stamps = [isDistinct ? "distinct" : "common", millis(standing.validFrom), source?.fingerprint];
  return found.concat(stamps.flatMap((stamp) => (stamp ? fingerprint.turn(session, { role, text }, stamp) : [])));
}
