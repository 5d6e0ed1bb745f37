import { fold, millis, type Source, targetOf } from "@annalist/core";

// When a user asks ChatGPT to forget, it tells its memory tool so in words of its own: "Forget that the user is ill."

export interface ForgetOrder {
  /** What to forget. */
  words: string;
  at: number;
}

export interface Saved {
  id: string;
  text: string;
  validFrom?: string;
}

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

export function orderIn(text: string, at: string | undefined): ForgetOrder | undefined {
  if (!ORDER.test(text)) return undefined;
  return { words: text.replace(ORDER, "").trim(), at: (at && Date.parse(at)) || Infinity };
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
