import { fold, millis, type Source, targetOf } from "@annalist/core";

// When a user asks ChatGPT to forget, it tells its memory tool so in words of its own: "Forget that the user is ill."

/** When in which chat ChatGPT wrote to its memory. */
export interface Moment {
  session: string;
  at: number;
}

export interface ForgetOrder extends Moment {
  /** What to forget. */
  words: string;
}

export interface Saved {
  id: string;
  text: string;
  validFrom?: string;
  reference?: string;
}

export interface Turn {
  /** One that is being imported has none. */
  id?: string;
  role?: string;
  at: number;
  isChanged: boolean;
}

/** How long ChatGPT may take to act on a turn. */
const ANSWER_MS = 10 * 60_000;
const MEMORIES = "(?:the |any |all )?(?:saved )?memor(?:y|ies)";
const ENGLISH = [
  `(?:please |(?:the )?user (?:has )?(?:asked|requested|wants)(?: me)? to )?(?:forget|(?:remove|delete)(?= ${MEMORIES}))`,
  "(?:the )?user (?:no longer wants|does(?: not|n['’]t) want)(?: me)? to remember",
].join("|");
/** ChatGPT writes to its memory in the language of the chat. */
const OTHERS = "olvidar?|oublier?|vergiss|vergessen?|esquecer|esqueça|dimentica(?:re)?|vergeet|забыть|забудь";
const THAT = "that|about|of|que|dass|che|dat|что";
const ORDER = new RegExp(`^(?:${ENGLISH}|${OTHERS})(?!\\p{L})[:,]?(?: ${MEMORIES})?(?: (?:${THAT})(?!\\p{L}))?`, "iu");
const EVERYTHING = /^\W*(?:everything|all(?: \w+)?)?(?: (?:\w+ ){0,3}(?:about|on) (?:the )?user)?\W*$/i;

export function orderIn(text: string, session: string, at: string | undefined): ForgetOrder | undefined {
  if (!ORDER.test(text)) return undefined;
  return { words: text.replace(ORDER, "").trim(), session, at: (at && Date.parse(at)) || Infinity };
}

/** The ids of the saved memories that some orders mean. None reaches what was saved after it. */
export function meantBy(orders: ForgetOrder[], saved: Saved[]): Set<string> {
  const sources = saved.map(({ id, text, validFrom }): Source & { at: number } => {
    return { id, text, folded: fold(text), voice: "fact", at: validFrom ? millis(validFrom) : 0 };
  });
  const meant = orders.flatMap(({ words, at }) => {
    const earlier = sources.filter((it) => it.at <= at);
    if (earlier.length === 0 || words === "") return [];
    const about = EVERYTHING.test(words) ? ({ type: "everything" } as const) : ({ type: "topic", words } as const);
    return targetOf({ start: 0, end: 0, about }, earlier).mentions.map(({ source }) => source.id);
  });
  return new Set(meant);
}

/** One that was copied from the list of saved memories does not say where it was saved. */
export function momentOf({ reference = "", validFrom }: Saved): Moment[] {
  const session = reference.match(/^chatgpt:(.+)\/[^/]+$/)?.[1];
  return session && validFrom ? [{ session, at: millis(validFrom) }] : [];
}

/** Among a chat's turns, the user's last before a time, and its answers. One that was changed since has been dealt with. */
export function exchangeAt(at: number, turns: Turn[]): Turn[] {
  const isUsers = ({ role }: Turn): boolean => role === "user";
  const recent = turns.filter((it) => isUsers(it) && isJustBefore(it.at, at));
  const [asked, before] = recent.toReversed();
  // Turns that have only their chat's time do not show which one it was.
  if (!asked || asked.isChanged || asked.at === before?.at) return [];
  const rest = turns.slice(turns.indexOf(asked) + 1);
  const next = rest.findIndex(isUsers);
  return [asked, ...(next < 0 ? rest : rest.slice(0, next))];
}

function isJustBefore(time: number, at: number): boolean {
  return time <= at && at - time <= ANSWER_MS;
}
