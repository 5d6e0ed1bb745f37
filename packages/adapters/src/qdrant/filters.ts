import { millis, type Scope, type Filter as UserFilter } from "@annalist/core";
import type { Schemas } from "@qdrant/js-client-rest";
import { equality } from "./points.ts";

export type Condition = Schemas["Condition"];

export const is = (key: string, value: string | number): Condition => ({ key, match: { value } });
export const anyOf = (key: string, any: string[]): Condition => ({ key, match: { any } });
export const within = (key: string, range: Schemas["Range"]): Condition => ({ key, range });
const nested = (key: string, must: Condition[]): Condition => ({ nested: { key, filter: { must } } });

/** One generation of one space. */
export function ownedBy(space: string, generation: number): Condition[] {
  return [is("space", space), is("generation", generation)];
}

/** `isVisible` and `matcher`, as conditions. `more` are further conditions on the phase that holds. */
export function visibleIn({ revision, moment: { at, validAt }, filter }: Scope, ...more: Condition[]): Condition[] {
  const { kind, session, tags = [], metadata = {}, from, to } = filter;
  const phase = [
    within("since", { lte: revision }),
    within("until", { gt: revision }),
    validAt === undefined ? within("shows", { lte: at }) : within("from", { lte: validAt }),
    within("to", { gt: validAt ?? at }),
    within("expires", { gt: at }),
    ...(from === undefined ? [] : [within("from", { gte: millis(from) })]),
    ...(to === undefined ? [] : [within("from", { lt: millis(to) })]),
  ];
  return [
    nested("phases", [...phase, ...more]),
    ...(kind === undefined ? [] : [anyOf("entry.kind", [kind].flat())]),
    ...(session === undefined ? [] : [is("entry.session", session)]),
    ...tags.map((tag) => is("entry.tags", tag)),
    ...Object.entries(metadata).flatMap(([key, test]) => passing(key, test)),
  ];
}

function passing(key: string, test: NonNullable<UserFilter["metadata"]>[string]): Condition[] {
  if (test === null || typeof test !== "object") return [is("entry.equals", equality(key, test))];
  const { in: choices, ...bounds } = test;
  const equals = choices?.map((choice) => equality(key, choice));
  return [
    ...(equals ? [anyOf("entry.equals", equals)] : []),
    ...(Object.keys(bounds).length > 0 ? [nested("entry.numbers", [is("key", key), within("value", bounds)])] : []),
  ];
}
