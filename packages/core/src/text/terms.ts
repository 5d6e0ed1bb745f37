import { stemmer } from "stemmer";

/** English function words. They are indexed, but a query uses them only when it has nothing else. */
const FUNCTION_WORDS = new Set(
  `a an the this that these those some any each every all both either neither such other another own same
  i me my mine myself you your yours yourself he him his himself she her hers herself it its itself
  we us our ours ourselves they them their theirs themselves
  what which who whom whose when where why how
  am is are was were be been being do does did doing have has had having
  can could might must shall should will would s t d ll m re ve don didn doesn isn wasn
  about above after against among around as at before below between by down during for from in into
  of off on onto out over through to under until up upon with within without
  and or but nor so if then than because while though although whether
  no not only just very too also again ever more most much many few there here`.split(/\s+/),
);

const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
/** A run of a script written without spaces (bounded, as segmenting is slow on long ones), a word, or an emoji. */
const TOKEN = new RegExp(
  String.raw`([[${UNSPACED}]&&[\p{L}\p{M}\p{N}]]{1,256})|[[\p{L}\p{N}]--[${UNSPACED}]][[\p{L}\p{M}\p{N}]--[${UNSPACED}]]{0,63}|\p{Extended_Pictographic}`,
  "gv",
);
const segmenter = new Intl.Segmenter("und", { granularity: "word" });

/** The words of a text, in lower case and without accents. Nothing in it is syntax. */
export function wordsOf(text: string): string[] {
  // The same as below, many times faster.
  if (!/[\u0080-\uffff]/.test(text)) return text.toLowerCase().match(/[a-z\d]{1,64}/g) ?? [];
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase();
  const words: string[] = [];
  for (const [word, unspaced] of plain.matchAll(TOKEN)) {
    if (unspaced) for (const { segment } of segmenter.segment(unspaced)) words.push(segment);
    else words.push(word);
  }
  return words;
}

export function isFunctionWord(word: string): boolean {
  return FUNCTION_WORDS.has(word);
}

/** The terms under which a text is indexed. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const word of wordsOf(text)) terms.push(stemmer(word), ...partsOf(word));
  return terms;
}

/** Chinese words nest (猫 is in 小猫), and Korean ones carry their particles (서울 is in 서울에). */
function partsOf(word: string): string[] {
  if (!/^[\p{sc=Han}\p{sc=Hangul}]{2,}$/u.test(word)) return [];
  const letters = [...word];
  if (/^\p{sc=Hangul}/u.test(word)) return letters.slice(1).map((_, last) => letters.slice(0, last + 1).join(""));
  return letters.length === 2
    ? letters
    : [...letters, ...letters.slice(1).map((letter, index) => letters[index] + letter)];
}

/** The distinct terms that a query searches for. */
export function queryTermsOf(query: string): string[] {
  const words = wordsOf(query);
  const telling = words.filter((word) => !isFunctionWord(word));
  return [...new Set((telling.length > 0 ? telling : words).map((word) => stemmer(word)))];
}
