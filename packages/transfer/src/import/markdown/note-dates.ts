import { instant, type JsonObject, millis, quote } from "@annalist/core";
import { type DateOrder, orderOf, readDate } from "../dates.ts";
import type { ImportContext } from "../import-context.ts";

const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\\.?";
const DAY = "\\d\\d?(?:st|nd|rd|th|\\.)?";
const NUMERIC =
  "\\d{4}[-/._年]\\d\\d?[-/._月]\\d\\d?日?|(?:19|20)\\d{6}|\\d\\d?[-/.] ?\\d\\d?[-/.] ?\\d{4}|\\d\\d?/\\d\\d?/\\d\\d";
const DATE = new RegExp(
  `(?<!\\d)(?:${NUMERIC}|\\b${MONTH} ${DAY},? \\d{4}|${DAY}(?: of)? ${MONTH},? \\d{4})(?!\\d)`,
  "i",
);
const WEEKDAY = /^(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?$/i;
const MATTER_FIELDS = ["date", "created", "createdat", "datecreated", "creationdate", "published", "pubdate"];

/** A title's date, and the title without it if it says nothing else. */
export interface Dated {
  title: string;
  validFrom?: string;
}

/** Reads the dates of one note, in which any date that proves the order of day and month settles the others. */
export class NoteDates {
  readonly #context: ImportContext;
  readonly #order?: DateOrder;

  constructor(titles: string[], context: ImportContext) {
    const orders = new Set(titles.map((title) => orderOf(title.match(DATE)?.[0])));
    const proven = (["dmy", "mdy"] as const).filter((order) => orders.has(order));
    this.#context = context;
    this.#order = context.options.dateOrder ?? (proven.length === 1 ? proven[0] : undefined);
  }

  /** A day that is still to come is a plan's, and not when the note became true. It stays in the title. */
  inTitle(title: string): Dated {
    const [found = ""] = title.match(DATE) ?? [];
    if (!this.#order && orderOf(found) === "either") {
      const help = "set dateOrder (--date-order) to dmy or mdy";
      this.#context.warn(
        `${quote(found)} is ambiguous, since the day or the month may be first, so it was not used as a date; ${help}.`,
      );
      return { title };
    }
    const spelled = found
      .replace(/[_年月]/g, "-")
      .replace("日", "")
      .replace(/^(\d\d?)\.(?= \D)/, "$1");
    const validFrom = readDate(spelled, this.#order, undefined);
    if (!validFrom || millis(validFrom) > Date.now()) return { title };
    const rest = title.replace(found, "").replace(/[^\p{L}\p{N}]/gu, "");
    return { title: rest === "" || WEEKDAY.test(rest) ? "" : title, validFrom };
  }

  /** A time with no zone gives only its day. */
  inMatter(matter: JsonObject = {}): string | undefined {
    const fields = new Map(Object.entries(matter).map(([name, it]) => [name.toLowerCase().replace(/[ _-]/g, ""), it]));
    const texts = MATTER_FIELDS.map((name) => fields.get(name)).flatMap((it) =>
      it && typeof it !== "object" ? String(it) : [],
    );
    const times = texts.map((text) => {
      const day = this.inTitle(text).validFrom;
      return day && instant.safeParse(text).success ? readDate(text, undefined, undefined) : day;
    });
    return times.find(Boolean);
  }
}
