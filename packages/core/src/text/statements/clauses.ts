// Cuts an English sentence into clauses that have one subject each, and spells them in one way, so that rules can be short.

const SPELLINGS: [RegExp, string][] = [
  [/[’‘´`]/g, "'"],
  [/[*_"“”()]/g, ""],
  [/\bto-do\b/gi, "todo"],
  [/\b(?:can'?t|cannot)\b/gi, "can not"],
  [/\bwon't\b/gi, "will not"],
  [/\b(do|does|did|have|has|is|are|was|would|should|must)n'?t\b/gi, "$1 not"],
  [/\bi'?m\b/gi, "i am"],
  [/\b(i|we)'?ve\b/gi, "$1 have"],
  [/\b(i|we)'ll\b/gi, "$1 will"],
  [/\b(i|we)'d\b/gi, "$1 would"],
  [/\b(we|they)'re\b/gi, "$1 are"],
  [/\b(it|that|name)'s\b|\b(\w+)'s(?= (?:at|on|now|off|over|done|been|\w+ed)\b)/gi, "$1$2 is"],
  [/\bused to (?:think|believe|feel)(?: that)?(?: i| we)?\b/gi, "used to"],
  [
    / (?:really|actually|absolutely|just|also|still|totally|completely|honestly|definitely|truly|quite|simply|personally|generally|kinda|kind of|genuinely|seriously|basically|particularly|super|very|so much|much|way more|officially|deeply|strongly|thoroughly|both|even|unfortunately)(?= )/gi,
    "",
  ],
];

const VERB =
  "am|are|have|do not|can not|live|work|lik|lov|enjoy|prefer|hat|dislik|need|start|switch|mov|quit|no longer|never";
const BREAK = new RegExp(
  [
    String.raw`[;—]|(?<!\btodo):(?!\d)| [-–]+ |\.{3}|(?<!\b(?:do|did|can|could|should|would|will|shall|may|am|if|when|whenever|unless|until|once|before|after|whether|sure|ensure|hope|hoping|wish|suppose|imagine|pretend|say|what|where|maybe|and) )(?=\b(?:i|we)\b)`,
    ",? (?=(?:but|because|since|so|although|though|which|if|when|unless|while|before|after(?! all)) )",
    ", ",
    ` (?=and (?:now |then )?(?:i |we |my |our |it |${VERB}))`,
  ].join("|"),
  "i",
);
/** Words that open a clause before its subject. */
const OPENING =
  /^(?:\W|(?:and|but|because|since|so|although|though|then|oh|ok|okay|well|yes|yeah|yep|btw|fyi|update|actually|just|also|honestly|anyway|sadly|unfortunately|good news|sorry|please|remember(?: that| to(?= always| never))?|note(?: that)?|by the way|now|lately|these days|finally|recently|today|yesterday|last \w+)\b)+/i;

export interface Clause {
  /** Its words before the subject, such as "but now". */
  opening: string;
  /** The rest, with its capitals. */
  text: string;
  /** Whether it runs on from the clause before, as in "the talent we bring in". */
  isEmbedded: boolean;
}

export function clausesOf(sentence: string): Clause[] {
  const spelt = SPELLINGS.reduce((text, [form, plain]) => text.replace(form, plain), sentence);
  const clauses: Clause[] = [];
  let opening = "";
  const parts = spelt.split(BREAK);
  for (const [place, part] of parts.entries()) {
    const text = part.replace(OPENING, "");
    opening += part.slice(0, part.length - text.length).toLowerCase();
    if (!text) continue;
    const isEmbedded = !opening && /\w $/.test(parts[place - 1] ?? "");
    clauses.push({ opening, text: text.replace(/[\s.,!?]+$/, ""), isEmbedded });
    opening = "";
  }
  return clauses;
}
