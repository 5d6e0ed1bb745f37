import { anyOf, textBefore, wordsOf } from "./scan.ts";

/** A pattern for a number that stands alone, and is no part of a longer one, a decimal, a path or an id. */
export function standalone({ source }: RegExp): RegExp {
  return new RegExp(String.raw`(?<![\w+/]|\w-|\d\.)(?:${source})(?!\w|-\w|\.\d)`, "g");
}

const OTHER_NUMBER = new RegExp(
  String.raw`\b${anyOf(`order invoice receipt tracking shipment parcel ticket case booking reservation confirmation
    ref(?:erence)? transaction txn serial part sku item product model imei isbn ean upc barcode phone mobile tel fax call
    timestamp time at id session cursor offset seed hash nonce revision version build run job size bytes count total`)}s?` +
    String.raw`(?: ${anyOf("number no nr num code is was are me us on")}){0,3}[^\p{L}\d]{0,6}$`,
  "u",
);

/** Whether the words before a number say that it is something else. One number in ten passes a check digit by chance. */
export function isOtherNumber(text: string, start: number): boolean {
  return OTHER_NUMBER.test(wordsOf(textBefore(text, start, 40)));
}

export function digitsOf(number: string): string {
  return number.replace(/\D/g, "");
}

export function weightedSum(digits: string, weightAt: (place: number) => number): number {
  return [...digits].reduce((sum, digit, place) => sum + Number(digit) * weightAt(place), 0);
}

export function passesLuhn(digits: string): boolean {
  const doubled = [...digits].reverse().map((digit, place) => Number(digit) * (1 + (place % 2)));
  return weightedSum(doubled.join(""), () => 1) % 10 === 0;
}

/** Verhoeff's check multiplies in the symmetries of a pentagon, and permutes each digit once more than the one after it. */
export function passesVerhoeff(digits: string): boolean {
  const permuted = (digit: number, times: number): number =>
    times === 0 ? digit : permuted(Number("1576283094"[digit]), times - 1);
  const product = (a: number, b: number): number => ((a < 5 ? a + b : a - b + 5) % 5) + (a < 5 === b < 5 ? 0 : 5);
  return [...digits].reverse().reduce((check, digit, place) => product(check, permuted(Number(digit), place)), 0) === 0;
}
