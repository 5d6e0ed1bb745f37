import type { Schemas } from "@qdrant/js-client-rest";

export type Condition = Schemas["Condition"];

export const is = (key: string, value: string | number): Condition => ({ key, match: { value } });
export const anyOf = (key: string, any: string[] | number[]): Condition => ({ key, match: { any } });
export const within = (key: string, range: Schemas["Range"]): Condition => ({ key, range });

/** One generation of one space. */
export interface Owner {
  space: string;
  generation: number;
}

export function ownedBy({ space, generation }: Owner): Condition[] {
  return [is("space", space), is("generation", generation)];
}
