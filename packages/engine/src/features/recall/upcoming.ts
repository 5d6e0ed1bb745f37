import {
  BEST_HITS,
  compact,
  DAY,
  datesOf,
  dayAt,
  dayOf,
  daysOf,
  iso,
  isSameMemory,
  label,
  languagesOf,
  type Memory,
  type Offer,
  type Offers,
  type Period,
  type Plan,
  plansOf,
  spanOf,
  stateOf,
  toLocal,
  withWeekday,
} from "@annalist/core";
import type { Reader } from "../../kernel/index.ts";

/** How many days after today a plan is about to begin. */
const DAYS_AHEAD = 7;
/** Of a later period that the query names, this many days are looked at. */
const NAMED_DAYS = 31;
/** The newest this many are read, which is more than their share of any usual budget holds. */
const MOST_PLANS = 100;
/** A turn that is longer than this may be shown as the sentence that has its plan. */
const SHORT_TURN = 200;

/** The plans for the next days, and for the later days that the query names, the soonest first. */
export async function upcomingOffers(reader: Reader, query: string, zone: string): Promise<Offer[]> {
  const { moment } = reader;
  // What was true at a given time includes nothing that had yet to begin.
  if (moment.validAt !== undefined) return [];
  const today = dayAt(toLocal(moment.at, zone));
  // The first use of the date parser is slow, even on no text.
  const named = (query === "" ? [] : datesOf(query, languagesOf(query), moment.at, zone))
    .flatMap(({ periods }) => periods)
    .filter(({ from }) => from > moment.at)
    .map(({ from, to }) => ({ from: dayAt(toLocal(from, zone)).from, to: toLocal(to, zone) }));
  const periods = [...named, { from: today.from, to: today.to + DAYS_AHEAD * DAY }];
  const labels = [...new Set(periods.flatMap((period) => daysOf(period, NAMED_DAYS)))].map(label.plan);
  const placeOf = (plan: Plan): number => periods.findIndex(({ from, to }) => plan.from < to && from < plan.to);

  const found: { plan: Plan; offer: Offer }[] = [];
  for (const version of await reader.open(await reader.rows({ labels, order: "newest", limit: MOST_PLANS }))) {
    const memory = reader.present(version);
    const state = stateOf(version, moment);
    const { from, expires } = spanOf(version.standing);
    if (state !== "current" && !(state === "future" && from < expires)) continue;
    const plan = plansOf(memory, zone).find((it) => placeOf(it) >= 0);
    // A fact that has begun is in the profile, like any other.
    if (plan && (plan.sentence || from > moment.at))
      found.push({ plan, offer: offerOf(memory, version.created, plan, zone) });
  }
  return found.sort((a, b) => placeOf(a.plan) - placeOf(b.plan) || a.plan.from - b.plan.from).map(({ offer }) => offer);
}

/** A plan that the query is about stays among the recalled turns, so that one that cancels it is printed after it. */
export function placePlans(plans: Offer[], recalled: Offer[]): Pick<Offers, "upcoming" | "recalled"> {
  const isSame = (a: Offer, b: Offer): boolean => isSameMemory(a.memory, b.memory);
  return {
    upcoming: plans.filter((plan) => !recalled.slice(0, BEST_HITS).some((hit) => isSame(hit, plan))),
    recalled: recalled.map((hit) => Object.assign({}, hit, { date: plans.find((plan) => isSame(hit, plan))?.date })),
  };
}

function offerOf(memory: Memory, created: number, { sentence, ...period }: Plan, zone: string): Offer {
  const { text, validFrom, validTo } = memory;
  const rest = sentence ? `, as said on ${dayOf(validFrom, zone)}` : validTo ? ` to ${dayOf(validTo, zone)}` : "";
  const passage = text.length > SHORT_TURN && sentence?.text !== text ? sentence : undefined;
  return compact({ memory, date: `${spelled(period)}${rest}:\n`, passage, created: sentence && created });
}

function spelled({ from, to }: Period): string {
  return [...new Set([from, to - DAY])].map((time) => withWeekday(iso(time).slice(0, 10))).join(" to ");
}
