import { anyOf } from "./scan.ts";

// What a message asks to be given: "your password" in "Please enter your password", and nothing in "Is your password long?".

/** A message asks at its end, in this many characters and sentences. */
const END = { length: 500, sentences: 3 };

const DETERMINER = anyOf("your the an? my our his her their its that this dein\\w* ihr\\w* das tu su la votre ton le");
/** The words that end a name, such as "for" in "the password for the wifi". */
const AFTER_NAME =
  anyOf(`for to of on at in into from with so if then that which when you do does did would should will shall
  is was are (?:is|was|did)n['’]t please again here below now first next too associated linked ein bitte`);
const WORD = String.raw`(?!(?:${DETERMINER}|${AFTER_NAME}|and|or)(?![\p{L}-]))[\p{L}\d'’-]+`;
const NAME = `(?:${DETERMINER} )?(?:${WORD} ){0,3}${WORD}`;
const AND = /,? (?:and|or) |, |\//;
const NAMES = String.raw`(${NAME}(?:(?:${AND.source})${NAME}){0,3})(?= ?(?:[^\p{L}\d '’-]|$)| [-–] | ${AFTER_NAME}\b)`;

const GIVE =
  anyOf(`(?:re-?)?enter (?:re)?type(?:_in)? key_in input provide supply giv(?:e|ing) tell(?:ing)? remind send(?:ing)?(?:_over)?
  shar(?:e|ing) paste confirm verify repeat say state choose pick create set let_me_know geben_sie gib introduce ingresa
  entrez saisissez введите`);
/** What may come before an order. After other words, as in "when you enter" and "never share", a verb is none. */
const BEFORE_ORDER = String.raw`(?:^|[,:—–] ?|\b${anyOf("please kindly now just (?:can|could|would|will)_you(?:_mind)? need_you_to")} )`;
const REQUESTS = [
  `${BEFORE_ORDER}${GIVE}(?: (?:me|us)(?: with)?)? ${NAMES}`,
  String.raw`\b(?:what(?:['’]?s| is| was| are)(?! an? )|wie (?:lautet|ist)|cuál es|quel est) ${NAMES}`,
  String.raw`\b(?:what|which) ${NAMES} (?:do|did|would|should|shall|will) (?:you|I|we) ${anyOf("use like want set choose pick try enter type")}`,
  String.raw`\bwhat (?:would you like|do you want|should)(?: to (?:use|set) (?:as|for))? ${NAMES}`,
  String.raw`\b(?:I|we)(?:['’]ll| will)?(?: just| also| still| only)? (?:need|require) ${NAMES}`,
  String.raw`\b(?:(?:can|may|could) I(?: please)? (?:have|get)|do you (?:have|know|remember)) ${NAMES}`,
  String.raw`\b(?:ask|prompt)(?:s|ing)(?: me)? for ${NAMES}`,
  // A form's label, or a question that is only a name.
  String.raw`^(?:(?:and|now|ok(?:ay)?),? )?${NAMES}(?:,? please\W*| ?[:?]?)$`,
  // Whoever is told that it was wrong gives another.
  String.raw`\b(?:wrong|incorrect|invalid) ${NAMES}`,
  `(?:^|, )${NAMES} (?:is|was|did)(?: wrong| incorrect| invalid|(?: not|n['’]t) (?:right|correct|match|work))`,
].map((source) => new RegExp(source, "giu"));
const IN_CHINESE = /(?:输入|輸入|提供|告诉我)(.{0,8}?密[码碼])|(密[码碼])是(?:什么|多少)/gu;
/** It is to be typed somewhere else. */
const ELSEWHERE = /\b(?:when (?:prompted|asked)|(?:on|in|into) the(?: [\w-]+){0,2} (?:page|screen|field|form|app))\b/i;
/** A question that "yes" does not answer takes the place of any before it, unless it is "What should I enter?". */
const OPEN = /\b(?:what|which|where|when|who|why|how)\b.*(?<! I (?:enter|type))\?$/i;

/** The names of what the end of a message asks for. */
export function namesAskedIn(message: string): string[] {
  const sentences = message
    .slice(-END.length)
    .replace(/[*`"“”¿]/g, "")
    .split(/(?<=[.?!])\s+|[\r\n]+/)
    .map((sentence) => sentence.replace(/^[\s•-]+/, "").trimEnd())
    .filter((sentence) => /\p{L}/u.test(sentence))
    .slice(-END.sentences);
  const open = sentences.findLastIndex((sentence) => OPEN.test(sentence));
  return sentences
    .slice(Math.max(open, 0))
    .filter((sentence) => !ELSEWHERE.test(sentence))
    .flatMap((sentence) => [...REQUESTS, IN_CHINESE].flatMap((request) => [...sentence.matchAll(request)]))
    .flatMap((match) => match.findLast(Boolean)?.split(AND) ?? []);
}
