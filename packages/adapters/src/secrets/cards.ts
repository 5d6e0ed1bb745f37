import type { Secret } from "@annalist/core";
import { digitsOf, isOtherNumber, passesLuhn } from "./numbers.ts";
import { matchAt, matchesOf, textBefore, wordsOf } from "./scan.ts";

/** Digits in one run, or in the groups that cards print. */
const NUMBER =
  /(?<![\w+/]|\w-|\d\.)(?:\d{13,19}(?!\.\d)|\d{4}(?:[\s.–-]{1,3}\d{4}){3}(?:[ -]\d{3}\b)?|\d{4}(?:[\s.–-]\d{6}[\s.–-]\d{4,5}|(?:[ -]\d{4}){2}[ -]\d{3})|\d{8} \d{8})(?!\w|-\w)/g;
/** The prefixes and lengths of Visa, Mastercard, Mir, American Express, Diners, JCB, Discover, UnionPay and RuPay. */
const ISSUED = /^(?:4\d{15}(?:\d{3})?|(?:5[1-5]|2[2-7]|35|6[0245])\d{14}|62\d{17}|3[47]\d{13}|3[0689]\d{12})$/;
const CALLED_A_CARD =
  /(?<!\b(?:gift|loyalty|library|sim|membership|rewards) ?)\b(?:(?:credit|debit)?card|cc|visa|mastercard|maestro|amex|(?:kredit)?karte|carte|tarjeta|cartão)(?: (?:number|no|num|is|was|it's))*[^\p{L}\d]{0,6}$/u;
/** An expiry date, which is kept, and then three or four digits. */
const CODE_AFTER =
  /(?:[\s,;|]{1,3}(?:exp\w{0,7}\W{1,3})?\d\d? ?[/|] ?(?:20)?\d\d)?[\s,;|]{1,3}(?:[\w ]{0,30}?\b(?:code|cid|on the back)(?: is| are)?\W{1,3})?(\d{3,4})(?![\w/%]|[.,:-]\d| (?:dollars|euros|pounds|usd|eur))/diy;

/** Payment cards, and a security code that follows one without its name. */
export function findCards(text: string): Secret[] {
  return matchesOf(text, "card number", NUMBER).flatMap((number) => {
    // A last group of three is the end of a long number, or else the security code.
    const card = [
      number,
      ...(/\D\d{3}$/.test(text.slice(number.start, number.end)) ? [{ ...number, end: number.end - 4 }] : []),
    ].find((it) => isCard(text, it));
    if (!card) return [];
    const [start, end] = matchAt(text, CODE_AFTER, card.end)?.indices?.[1] ?? [];
    return start && end ? [card, { kind: "card security code", start, end }] : [card];
  });
}

/** A number that is called a card need only look like one, since a mistyped number gives away most of the real one. */
function isCard(text: string, { start, end }: Secret): boolean {
  const digits = digitsOf(text.slice(start, end));
  if (!/^[2-68]/.test(digits) || digits.length < 13) return false;
  const [issued, checks] = [ISSUED.test(digits), passesLuhn(digits)];
  if (!issued && !checks) return false;
  if (CALLED_A_CARD.test(wordsOf(textBefore(text, start, 40)))) return true;
  const inIban = /(?:^|\s)(?:[A-Z]{2}\d\d|[A-Z]{2}\d\d [A-Z\d]{4}) $/.test(textBefore(text, start, 11));
  return issued && checks && !inIban && !isOtherNumber(text, start);
}
