import { isTelling } from "./subject.ts";

// What a person says about themselves, reduced to what is needed to tell whether something that they say later changes it.

export interface Statement {
  /** Its sentence. */
  start: number;
  end: number;
  /**
   * A `plan` is still to do, and an `activity` is under way. A `deed` has happened, and stays true. `news` says only that
   * something is no longer as it was.
   */
  kind: "taste" | "state" | "plan" | "activity" | "deed" | "news";
  /** The stems of its subject. */
  about: string[];
  /** Whether it says no to that, as "I hate opera" and "I used to smoke" do. */
  denied?: true;
  /** Whether it says that things were otherwise before. */
  changes?: true;
  /** For something of which a person has only one, such as a home: its name, and the stems of what it is. */
  slot?: [name: string, ...value: string[]];
  /** Set if it is worth knowing in any later conversation. An `instruction` says how to answer. */
  lasts?: Lasting;
}

/** The least important first. */
export const LASTING = ["taste", "trait", "constraint", "instruction"] as const;
export type Lasting = (typeof LASTING)[number];

/** A statement before it is given its place in a text. */
export type Claim = Omit<Statement, "start" | "end">;

/** Whether the person has spoken of so few things by a word that a later mention of it is of the same thing. */
type IsRare = (stem: string) => boolean;

/** The statements of an earlier turn that a later turn of the same person makes untrue. It is a guess from wording. */
export function outdatedBy(later: Claim[], earlier: Statement[], isRare: IsRare): Statement[] {
  return earlier.filter(
    (old) => later.some((it) => outdates(it, old, isRare)) && !later.some((it) => repeats(it, old)),
  );
}

function outdates(later: Claim, earlier: Claim, isRare: IsRare): boolean {
  if (later.slot && later.slot[0] === earlier.slot?.[0]) {
    if (earlier.denied) return !later.denied && later.slot.length > 1 && earlier.slot.length === 1;
    return hasSameValue(later, earlier) === Boolean(later.denied);
  }
  if (earlier.kind === "deed" || earlier.kind === "news") return false;
  const isEvent = later.kind === "news" || later.kind === "deed";
  if (!isEvent && later.denied === earlier.denied) return false;
  if (!later.about.some((stem) => isTelling(stem) && earlier.about.includes(stem))) return false;
  // To give up milk is not to lose the intolerance.
  if (isRule(earlier) && shareOf(earlier, later) <= 1 / 2) return false;
  const head = later.about.find(isTelling) as string;
  const isOfIt = isCovered(later, earlier) || (later.kind !== "taste" && earlier.about.includes(head) && isRare(head));

  if (later.kind === "news") return isOfIt;
  if (later.kind === "deed") {
    if (later.denied || earlier.denied) return false;
    // "I finished the report" ends any work on it. "I called Mum" ends only the plan to call her.
    if (later.changes) return isCovered(later, earlier) && (earlier.kind === "plan" || earlier.kind === "activity");
    const isSameAct = later.about[0] === earlier.about[0] && (earlier.about.length > 1 || later.about.length === 1);
    return earlier.kind === "plan" && isSameAct && isCovered(earlier, later);
  }
  if (later.kind === "taste" && earlier.kind !== "taste") return false;
  if (later.changes) return later.denied ? isOfIt : isCovered(later, earlier) && earlier.lasts !== undefined;
  // With no word of a change, it must be the plain opposite.
  const isFirm = later.kind === earlier.kind && (later.lasts !== undefined || later.kind === "plan");
  return isFirm && shareOf(later, earlier) === 1 && shareOf(earlier, later) > 1 / 2;
}

/** Whether it is one that an answer must not break. */
export function isRule({ lasts }: Pick<Claim, "lasts">): boolean {
  return lasts === "constraint" || lasts === "instruction";
}

function repeats(later: Claim, earlier: Claim): boolean {
  const isAlike = later.kind === earlier.kind && later.denied === earlier.denied && hasSameValue(later, earlier);
  return isAlike && shareOf(earlier, later) === 1;
}

/** One may say more than the other, as "Paris, France" does. A denial with no value is of any. */
function hasSameValue({ slot: a = [""] }: Claim, { slot: b = [""] }: Claim): boolean {
  return a.every((stem) => b.includes(stem)) || b.every((stem) => a.includes(stem));
}

/** Whether another claim has most of a claim's subject. If that is wordy, two words that are most of the other's will do. */
function isCovered(claim: Claim, other: Claim): boolean {
  const share = shareOf(claim, other);
  return share > 1 / 2 || (share * claim.about.length >= 2 && shareOf(other, claim) > 1 / 2);
}

function shareOf({ about }: Claim, other: Claim): number {
  return about.filter((stem) => other.about.includes(stem)).length / (about.length || 1);
}

/** A statement can outdate only those with which it shares one of these. */
export function handlesOf({ about, slot }: Claim): string[] {
  return [...(slot ? [`slot ${slot[0]}`] : []), ...about.filter(isTelling)];
}
