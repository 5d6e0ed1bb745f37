import { expect, test } from "vitest";
import { languagesOf } from "../text/languages.ts";
import { datesOf, parseDates } from "./dates.ts";

const periodsOf = (query, now) => datesOf(query, languagesOf(query), now).flatMap(({ periods }) => periods);
const FRIDAY = Date.parse("2026-12-25T23:00Z");
const days = (query) =>
  periodsOf(query, FRIDAY).map(({ from, to }) =>
    [from, to - 1].map((time) => new Date(time).toISOString().slice(0, 10)).join(" "),
  );

test.each([
  ["in May 2023", "2023-05-01 2023-05-31"],
  ["on 8 May, 2023", "2023-05-08 2023-05-08"],
  ["on 2024-02-29", "2024-02-29 2024-02-29"],
  ["from 3 March 2024 to 9 March 2024", "2024-03-03 2024-03-09"],
  ["in 2022", "2022-01-01 2022-12-31"],
  ["yesterday", "2026-12-24 2026-12-24"],
  ["last week", "2026-12-14 2026-12-20"],
  ["this week", "2026-12-21 2026-12-27"],
  ["three weeks ago", "2026-11-30 2026-12-06"],
  ["last month", "2026-11-01 2026-11-30"],
  ["two months ago", "2026-10-01 2026-10-31"],
  ["last year", "2025-01-01 2025-12-31"],
  ["in the past 3 days", "2026-12-22 2026-12-25"],
  ["in the last 2 weeks", "2026-12-11 2026-12-25"],
  ["in the last month", "2026-11-25 2026-12-25"],
  ["over the last year", "2025-12-25 2026-12-25"],
  ["since March", "2026-03-01 2026-12-25"],
  ["after March 2025", "2025-04-01 2026-12-25"],
  ["the week before 9 June 2023", "2023-05-29 2023-06-04"],
  ["since 2024", "2024-01-01 2026-12-25"],
  ["in 2023-05", "2023-05-01 2023-05-31"],
  ["last weekend", "2026-12-19 2026-12-20"],
  ["on Monday", "2026-12-21 2026-12-21"],
])("what happened %s?", (phrase, period) => {
  expect(days(`what happened ${phrase}?`)).toEqual([period]);
});

test("before a month is all the time up to it", () => {
  expect(periodsOf("what happened before May 2023?", FRIDAY)).toEqual([
    { from: Number.MIN_SAFE_INTEGER, to: Date.UTC(2023, 4) },
  ]);
});

test("a month with no year is that month in each recent year", () => {
  expect(days("what happened in February?").slice(0, 3)).toEqual([
    "2026-02-01 2026-02-28",
    "2025-02-01 2025-02-28",
    "2024-02-01 2024-02-29",
  ]);
});

test.each([
  "what may she do?",
  "she sat in the sun",
  "where does she live now?",
  "friends for 4 years",
  "build 41 failed at 5",
  "error 2023",
  "3/4 cup of sugar",
])("%s names no period", (query) => expect(days(query)).toEqual([]));

test.each([
  ["¿qué dije la semana pasada?", "2026-12-14 2026-12-20"],
  ["Was habe ich letzte Woche gesagt?", "2026-12-14 2026-12-20"],
  ["我上周说了什么？", "2026-12-14 2026-12-20"],
  ["我上週說了什麼？", "2026-12-14 2026-12-20"],
  ["先週何を話しましたか？", "2026-12-14 2026-12-20"],
  ["qu'ai-je dit la semaine dernière ?", "2026-12-14 2026-12-20"],
  ["cosa ho detto la scorsa settimana?", "2026-12-14 2026-12-20"],
  ["o que eu disse na semana passada?", "2026-12-14 2026-12-20"],
  ["wat zei ik vorige week?", "2026-12-14 2026-12-20"],
  ["vad sa jag förra veckan?", "2026-12-14 2026-12-20"],
  ["mitä sanoin viime viikolla?", "2026-12-14 2026-12-20"],
  ["apa yang saya katakan minggu lalu?", "2026-12-14 2026-12-20"],
  ["tôi đã nói gì tuần trước?", "2026-12-14 2026-12-20"],
  ["что я сказал на прошлой неделе?", "2026-12-14 2026-12-20"],
  ["що я сказав минулого тижня?", "2026-12-14 2026-12-20"],
  ["ماذا قلت الأسبوع الماضي؟", "2026-12-14 2026-12-20"],
  ["ayer", "2026-12-24 2026-12-24"],
  ["reunión de anteayer", "2026-12-23 2026-12-23"],
  ["¿qué pasó hace 3 días?", "2026-12-22 2026-12-22"],
  ["¿qué pasó el 5 de mayo de 2023?", "2023-05-05 2023-05-05"],
  ["¿qué hice el lunes?", "2026-12-21 2026-12-21"],
  ["Was ist im Mai 2023 passiert?", "2023-05-01 2023-05-31"],
  ["Was habe ich vor zwei Wochen gekauft?", "2026-12-07 2026-12-13"],
  ["Was habe ich diese Woche gekauft?", "2026-12-21 2026-12-27"],
  ["Was habe ich am 2024-02-29 gekauft?", "2024-02-29 2024-02-29"],
  ["où étais-je l'année dernière ?", "2025-01-01 2025-12-31"],
  ["что было 21 день назад?", "2026-12-04 2026-12-04"],
  ["что было в мае 2023?", "2023-05-01 2023-05-31"],
  ["上周五我做了什么？", "2026-12-18 2026-12-18"],
  ["上个月的会议", "2026-11-01 2026-11-30"],
  ["2023年12月の旅行", "2023-12-01 2023-12-31"],
  ["3日前の会議", "2026-12-22 2026-12-22"],
])("%s names %s", (query, period) => expect(days(query)).toEqual([period]));

test.each([
  "Mars rover",
  "mayo or ketchup",
  "Sam and Dom",
  "a Mai Tai in LA",
  "NYT subscription",
  "Warum ist das so teuer?",
  "Was ist hier?",
  "Wo wohne ich jetzt?",
  "est-ce que j'aime la mer ?",
  "o que eu devo ter em casa?",
  "где я сейчас живу?",
])("%s names no period in another language", (query) => expect(days(query)).toEqual([]));

test.each([
  ["לפני שבועיים", "2026-12-11"],
  ["אתמול", "2026-12-24"],
  ["מאי", "2026-05-01"],
])("%s is read, though the runtime writes some Hebrew phrases with a count in brackets", (query, day) => {
  expect(new Date(datesOf(query, ["he"], FRIDAY)[0].periods[0].from).toISOString()).toContain(day);
});

test.each([
  ..."tonight tomorrow overmorrow tmr yesterday noon midday Tuesday thurs fri weekend".split(" "),
  ..."January February March April June July August September October November December".split(" "),
  ..."morning afternoon evening".split(" ").map((time) => `this ${time}`),
  ..."s sec seconds m mins minutes h hrs hours d days w weeks mo months qtr quarters y yr years"
    .split(" ")
    .map((unit) => `ten ${unit} ago`),
])("%s is read, though it has no digit", (text) => {
  expect(parseDates(`it was ${text}`, [], FRIDAY).map(({ result }) => result.text)).toEqual([text]);
});
