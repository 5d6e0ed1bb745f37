import type { Secret } from "@annalist/core";
import { digitsOf, isOtherNumber, passesLuhn, passesVerhoeff, standalone, weightedSum } from "./numbers.ts";
import { anyOf, matchAt, matchesOf } from "./scan.ts";

const SSN = "social security number";
const ID = "national id";

/** The ids that can be told without their name: by a form of their own, and a checksum where they have one. */
const FORMS: Record<string, [form: RegExp, checks?: (id: string, digits: string) => boolean]> = {
  "United States": [/(?!000|666)\d{3}-(?!00)\d\d-(?!0000)\d{4}/],
  Belgium: [/\d\d\.\d\d\.\d\d-\d{3}\.\d\d/, (_, digits) => ["", "2"].some((century) => endsInKey97(century + digits))],
  Brazil: [
    /\d{3}\.\d{3}\.\d{3}-\d\d/,
    (_, digits) =>
      [9, 10].every((n) => ((10 * weightedSum(digits.slice(0, n), (i) => n + 1 - i)) % 11) % 10 === Number(digits[n])),
  ],
  Chile: [
    /\d\d?\.\d{3}\.\d{3}-[\dKk]/,
    (id) => {
      const body = digitsOf(id.slice(0, -1));
      return id
        .toUpperCase()
        .endsWith("0K987654321".charAt(weightedSum(body, (i) => 2 + ((body.length - 1 - i) % 6)) % 11));
    },
  ],
  China: [
    /[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d{4}[\dXx]/,
    (id) => id.toUpperCase().endsWith("10X98765432".charAt(weightedSum(id.slice(0, 17), (i) => 2 ** (17 - i)) % 11)),
  ],
  Finland: [
    /[0-3]\d[01]\d{3}[A+-]\d{3}[\dA-Y]/,
    (id, digits) => id.endsWith("0123456789ABCDEFHJKLMNPRSTUVWXY".charAt(Number(digits.slice(0, 9)) % 31)),
  ],
  France: [/[12] \d\d [01]\d \d\d \d{3} \d{3} \d\d/, (_, digits) => endsInKey97(digits)],
  "India, PAN": [/[A-Z]{3}P[A-Z]\d{4}[A-Z]/],
  "India, Aadhaar": [/(?<!\d )[2-9]\d{3} \d{4} \d{4}(?! \d)/, (_, digits) => passesVerhoeff(digits)],
  Italy: [/[A-Z]{6}\d\d[A-EHLMPR-T][0-7]\d[A-Z]\d{3}[A-Z]/],
  Mexico: [/[A-Z]{4}\d\d[01]\d[0-3]\d[HM][A-Z]{5}[A-Z\d]\d/],
  "South Africa": [/\d\d(?:0[1-9]|1[0-2])[0-3]\d{5}[01]8\d/, (id) => !id.startsWith("1") && passesLuhn(id)],
  Spain: [
    /(?:\d{8}|[XYZ]-?\d{7})-?[A-Z]/,
    (id) => {
      const number = digitsOf(id.replace(/^[XYZ]/, (letter) => String("XYZ".indexOf(letter))));
      return id.endsWith("TRWAGMYFPDXBNJZSQVHLCKE".charAt(Number(number) % 23));
    },
  ],
  Sweden: [/\d\d(?:0[1-9]|1[0-2])[0-3]\d-\d{4}/, (_, digits) => passesLuhn(digits)],
  Switzerland: [/756\.\d{4}\.\d{4}\.\d\d/, (_, digits) => weightedSum(digits, (i) => (i % 2 ? 3 : 1)) % 10 === 0],
  "United Kingdom": [/[A-CEGHJ-PR-TW-Z]{2} \d\d \d\d \d\d [A-D]/],
};
const EACH = Object.entries(FORMS).map(([country, [form, checks]]) => ({
  kind: country === "United States" ? SSN : ID,
  pattern: standalone(form),
  checks,
}));

const NAME = new RegExp(
  `(?<![a-z])(?:ssn|ss#|soc(?:ial)?.{0,2}sec(?:urity)?|(?<=my )social|${anyOf(`national.?(?:id|identity|identification|insurance)
    social.?insurance (?:tax|taxpayer|personal|citizen|resident).?(?:id|identity|identification) tax.?file
    (?:id|identity).?card (?:ni|nhs|medicare|pan).?(?:number|no|card) nino itin sin tfn aadhaa?r cpf dni nie nif curp rut bsn
    pesel nric hkid cnic ahv nir hetu cpr personnummer fødselsnummer henkilötunnus burgerservicenummer codice.?fiscale
    steuer.?id steueridentifikationsnummer sozialversicherungsnummer sécurité.sociale`)})(?:.?(?:number|num|no|nr))?(?![a-z])|身份证号?码?|マイナンバー|주민등록번호`,
  "gi",
);
/** What may stand between a name and its id. */
const LINK =
  /(?: (?:of|for)(?: [\p{L}']{1,20}){1,3}?(?= is|:))?(?:[^\p{L}\d]{1,6}(?:number|is|was|it's|it|s|on file|ist|es|est|é|è|är|er)(?!\p{L})){0,3}[\s"'`*:=#()\\>,.?：是为は는-]{0,8}/iuy;
const NAMED_ID = /(?:[A-Z]{1,6}[ -]?)?\d[\dA-Z]{0,19}(?:[ .-]\d[\dA-Z]{0,12}){0,6}(?:[ -][A-HJ-Z]\b)?(?!\w)/y;

export function findNationalIds(text: string): Secret[] {
  if (!/\d\d[ .-]?\d/.test(text)) return [];
  const found = matchesOf(text, ID, NAME).flatMap((name) => idAfter(text, name));
  if (!/\d[\dA-Z .-]{6}\d|\d{4}[A-Z]/.test(text)) return found;
  for (const { kind, pattern, checks } of EACH) {
    const holds = (id: string, start: number): boolean =>
      (checks?.(id, digitsOf(id)) ?? true) && !isOtherNumber(text, start);
    for (const id of matchesOf(text, kind, pattern, holds)) found.push(id);
  }
  return found;
}

/** An id that is named needs no checksum. It must not be a date, an amount or a row of zeros. */
function idAfter(text: string, name: Secret): Secret[] {
  const start = name.end + (matchAt(text, LINK, name.end)?.[0].length ?? 0);
  const id = matchAt(text, NAMED_ID, start)?.[0] ?? "";
  if (id.length < 8 || digitsOf(id).length < 4 || /^(?:\d{4}-\d\d-\d\d|\d{4}-\d{4}|\d+\.\d\d?|[0\D]+)$/.test(id))
    return [];
  const kind = /^s(?:s|oc(?!ial.?ins))/i.test(text.slice(name.start, name.end)) ? SSN : ID;
  return [{ kind, start, end: start + id.length }];
}

function endsInKey97(digits: string): boolean {
  return 97 - (Number(digits.slice(0, -2)) % 97) === Number(digits.slice(-2));
}
