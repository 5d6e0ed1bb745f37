import { wordsOf } from "../text/words.ts";
import type { Ranked } from "./rank.ts";

// A context's budget is a ceiling. Whatever does not bear on the request only distracts the model, and costs its owner.

/** Greetings, thanks and assent, as `wordsOf` spells them. */
const PLEASANTRY = new RegExp(
  `(?<= )(?:${`(?:how (?:are|r) (?:you|u|things)|how (?:s|is) (?:it going|everything|your day(?: going)?)|what s up|(?:are )?you there)(?: doing)?(?: today)?|
    (?:good|have an? (?:good|nice|great|lovely)) (?:morning|afternoon|evening|night|day|weekend|one)|(?:see|talk(?: to)?|speak(?: to)?|catch)(?: you| ya)?(?: (?:later|soon|tomorrow))?|
    (?:many )?thank(?:s| you| u)(?: (?:so|very) much| a (?:lot|ton|million)| again| anyway)?(?: for (?:that|this|everything|(?:the|your|all the) help|helping))?|
    (?:(?:that|this|it) (?:s |is |was )?|very |so |really |all |sounds |looks |you re |you are )*(?:good|great|perfect|awesome|amazing|nice|cool|fine|excellent|brilliant|helpful|help(?:s|ed)(?: a lot)?|work(?:s|ed)|makes sense|right|all|interesting|the best|welcome)|
    (?:i |much )?appreciated?(?: it| that)?|(?:i )?(?:got it|see|agree|understand)|no (?:problem|worries)|never mind|will do|take care|nice to meet you|
    go (?:ahead|for it)|(?:let s )?do (?:it|that)|proceed|continue|carry on|keep going|lgtm|y|n|
    h+i+|he+y+|hello+|hiya|howdy|yo|morning|evening|there|again|thx|ty|cheers|ok(?:ay)?|k|alright|sure|yes|yeah|yep|yup|no|nope|noted|understood|
    bye|goodbye|lol|(?:ha)+|wow|oh|ah|hm+|well|and|please|sorry|
    hallo|guten (?:morgen|tag|abend)|(?:vielen )?danke?(?: schon)?|tschuss|hola|buen[oa]s (?:dias|tardes|noches)|(?:muchas )?gracias|vale|adios|
    bonjour|salut|merci(?: beaucoup)?|ciao|grazie|ola|obrigad[oa]|привет|здравствуите|спасибо|пока|你好|谢谢|好的|再见|こんにちは|ありがとう(?: ご ?ざ ?い ?ま ?す)?|안녕하세요|감사합니다|
    \\p{Extended_Pictographic}`.replace(/\n\s*/g, "")}) `,
  "gu",
);
const LONGEST_PLEASANTRY = 200;

/** Whether a request asks for nothing, as "Thanks!" does. */
export function isPleasantry(query: string): boolean {
  if (query.length > LONGEST_PLEASANTRY) return false;
  const words = wordsOf(query);
  return words.length > 0 && ` ${words.join(" ")} `.replace(PLEASANTRY, "").trim() === "";
}

/** A memory with less than this share of the best one's relevance is padding. */
const WEAKEST = 0.25;
/** How many weak matches of each kind are kept. */
const BENEFIT_OF_DOUBT = 3;
/** How near in meaning such a match must be: to a question about the user's own life, if it is a statement, and otherwise. */
const NEAR = { asked: 0.03, statement: 0.15, other: 0.25 };
const OF_OWN_LIFE = /\b(?:my|our|we|i (?:have|had|was|said|told)|(?<!how )do i|(?:did|am|was|have) i)\b/i;
/** How many lasting statements come first in the profile. */
const MOST_LASTING = 5;

/**
 * Those of some ranked memories that bear on their query. If none matches better than chance, a few still stay. A paraphrase
 * is a weak match, and "I get seasick" bears on a request for a holiday though it does not answer it.
 */
export function bearingOn(query: string, ranked: Ranked[]): Ranked[] {
  const best = ranked[0]?.relevance ?? 0;
  const least = OF_OWN_LIFE.test(query) ? NEAR.asked : NEAR.other;
  const doubtful = new Set([
    ...ranked.filter(({ meaning = 0 }) => meaning >= least).slice(0, BENEFIT_OF_DOUBT),
    ...byMeaning(ranked.filter(({ statements, meaning = 0 }) => statements && meaning >= NEAR.statement)).slice(
      0,
      BENEFIT_OF_DOUBT,
    ),
  ]);
  const isAnswered = ranked.some(({ isTelling }) => isTelling);
  return ranked
    .filter((it) => doubtful.has(it) || (isAnswered && (it.relevance >= WEAKEST * best || it.hasHalf)))
    .map((it) => (doubtful.has(it) ? { ...it, relevance: Math.max(it.relevance, best / 2) } : it))
    .sort((a, b) => b.relevance - a.relevance);
}

/** The lasting statements that come closest to a query, however little they match it. */
export function nearestLasting(ranked: Ranked[]): Ranked[] {
  return byMeaning(ranked.filter(({ statements }) => statements?.some(({ lasts }) => lasts))).slice(0, MOST_LASTING);
}

function byMeaning(ranked: Ranked[]): Ranked[] {
  return ranked.sort((a, b) => (b.meaning ?? 0) - (a.meaning ?? 0));
}
