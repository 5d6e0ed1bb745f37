import { AnnalistError, canonical, isPlainObject, limits, listOf, type Memory, parse, quote } from "@annalist/core";
import { z } from "zod";
import { ENTITIES, type Entities, type Project } from "./project.ts";
import { entityId, instant } from "./requests.ts";
import { isUsersOwn, type Row, rowOf } from "./rows.ts";

// Mem0's filters. Each is compiled into a test of a row, which alone decides. What it does not know it refuses.

type Test = (row: Row) => boolean;
type Scalar = string | number | boolean;

/** What every row that passes one alternative of a filter has. It only saves a read from looking at the others. */
export interface Branch {
  entities: Entities;
  metadata: Record<string, Scalar>;
}

interface Clause {
  test: Test;
  branches: Branch[];
}

export interface Selection {
  branches: Branch[];
  /** The memory's row, if it passes. */
  select(memory: Memory): Row | undefined;
}

const ANYWHERE: Branch[] = [{ entities: {}, metadata: {} }];
export const MAX_CONDITIONS = 1_000;
const TIMES = {
  created_at: "created_at",
  timestamp: "created_at",
  updated_at: "updated_at",
  expiration_date: "expiration_date",
} as const;

export function selectionOf(project: Project, filters: unknown): Selection {
  const compiler = new Compiler();
  const { test, branches } = compiler.filter(filters, 0);
  if (!compiler.namesEntity) throw invalid(`must name at least one of ${ENTITIES.join(", ")}`);
  return {
    branches,
    select(memory) {
      const row = rowOf(project, memory);
      // As in Mem0. Otherwise "this user or this agent" would give everyone's.
      const isPrivate = isUsersOwn(memory, row) && !compiler.userTests.some((it) => it(row));
      return test(row) && (!isPrivate || test({ ...row, agent_id: null })) ? row : undefined;
    },
  };
}

/** The users in whose spaces some branches lie, unless one may lie anywhere. */
export function usersOf(branches: Branch[]): string[] | undefined {
  const users = branches.map(({ entities }) => entities.user_id);
  return users.every((user) => user !== undefined) ? users : undefined;
}

class Compiler {
  readonly userTests: Test[] = [];
  namesEntity = false;
  #conditions = 0;

  filter(given: unknown, depth: number): Clause {
    if (!isPlainObject(given)) throw invalid("must be an object");
    if (depth > limits.jsonDepth) throw invalid(`is nested more than ${limits.jsonDepth} deep`);
    return allOf(Object.entries(given).map(([name, value]) => this.#field(name, value, depth)));
  }

  #field(name: string, value: unknown, depth: number): Clause {
    if (++this.#conditions > MAX_CONDITIONS) throw invalid(`has more than ${MAX_CONDITIONS} conditions`);
    if (name === "AND" || name === "OR" || name === "NOT") {
      const clauses = [value].flat().map((it) => this.filter(it, depth + 1));
      if (clauses.length === 0) throw invalid(`${name} must not be empty`);
      if (name === "AND") return allOf(clauses);
      return name === "OR" ? anyOf(clauses) : negated(anyOf(clauses));
    }
    // Mem0's own TypeScript examples spell these in camel case, and its client sends them as they are.
    const field = name.replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    const entity = ENTITIES.find((it) => it === field);
    if (!entity) return contentClause(field, value);
    const clause = entityClause(entity, value);
    this.namesEntity = true;
    if (entity === "user_id") this.userTests.push(clause.test);
    return clause;
  }
}

function entityClause(field: keyof Entities, value: unknown): Clause {
  const idOf = (given: unknown): string => parse(entityId, given, `filters.${field}`);
  const among = (ids: string[]): Clause => {
    const wanted = new Set<string | null>(ids);
    const branches = ids.map((id) => ({ entities: { [field]: id }, metadata: {} }));
    return { test: (row) => wanted.has(row[field]), branches };
  };
  if (value === "*") return anywhere((row) => row[field] !== null);
  return withOperators(field, value, {
    eq: (id) => among([idOf(id)]),
    in: (ids) => among(listIn(field, ids).map(idOf)),
    ne: (id) => negated(among([idOf(id)])),
  });
}

function contentClause(field: string, value: unknown): Clause {
  if (Object.hasOwn(TIMES, field)) return timeClause(TIMES[field as keyof typeof TIMES], value);
  const textOf = (given: unknown): string => parse(z.string(), given, `filters.${field}`);
  const among = (valuesOf: (row: Row) => string[]) => (given: unknown) => {
    const wanted = new Set(listIn(field, given).map(textOf));
    return anywhere((row) => valuesOf(row).some((it) => wanted.has(it)));
  };
  const having =
    (valuesOf: (row: Row) => string[], fold = (text: string) => text) =>
    (given: unknown) => {
      const part = fold(textOf(given));
      return anywhere((row) => valuesOf(row).some((it) => fold(it).includes(part)));
    };
  const lower = (text: string): string => text.toLowerCase();
  switch (field) {
    case "memory_ids":
      return withOperators(field, value, { in: among(({ id }) => [id]) });
    case "categories": {
      const categories = (row: Row): string[] => row.categories;
      const contains = having(categories, lower);
      return withOperators(field, value, { in: among(categories), contains, icontains: contains });
    }
    case "keywords": {
      const text = (row: Row): string[] => [row.memory];
      const icontains = having(text, lower);
      return typeof value === "string"
        ? icontains(value)
        : withOperators(field, value, { contains: having(text), icontains });
    }
    case "metadata":
      if (!isPlainObject(value)) throw invalid("metadata must be an object");
      return allOf(Object.entries(value).map(([key, condition]) => metadataClause(key, condition)));
    default:
      throw invalid(`the field ${quote(field)} is not supported`);
  }
}

function metadataClause(key: string, condition: unknown): Clause {
  const valueIn = ({ metadata }: Row): unknown => (Object.hasOwn(metadata, key) ? metadata[key] : null);
  const equal = (given: unknown): Clause => {
    const wanted = canonical(given);
    const branches = typeof given === "object" ? ANYWHERE : [{ entities: {}, metadata: { [key]: given as Scalar } }];
    return { test: (row) => canonical(valueIn(row)) === wanted, branches };
  };
  if (condition === "*") return anywhere((row) => valueIn(row) !== null);
  return withOperators(`metadata.${key}`, isPlainObject(condition) ? condition : { eq: condition }, {
    eq: equal,
    ne: (given) => negated(equal(given)),
    contains: (part) =>
      anywhere((row) => {
        const value = valueIn(row);
        return Array.isArray(value) ? value.includes(part) : typeof value === "string" && value.includes(String(part));
      }),
  });
}

function timeClause(field: (typeof TIMES)[keyof typeof TIMES], value: unknown): Clause {
  const comparing = (holds: (time: number, bound: number) => boolean) => (given: unknown) => {
    const bound = parse(instant, given, `filters.${field}`);
    return anywhere((row) => holds(Date.parse(row[field] ?? ""), bound));
  };
  const eq = comparing((time, bound) => time === bound);
  return withOperators(field, value, {
    eq,
    ne: (given) => negated(eq(given)),
    in: (given) => anyOf(listIn(field, given).map(eq)),
    gt: comparing((time, bound) => time > bound),
    gte: comparing((time, bound) => time >= bound),
    lt: comparing((time, bound) => time < bound),
    lte: comparing((time, bound) => time <= bound),
  });
}

/** A bare list stands for `in`, and any other bare value for `eq`. */
function withOperators(field: string, value: unknown, operators: Record<string, (given: unknown) => Clause>): Clause {
  const conditions = Object.entries(isPlainObject(value) ? value : { [Array.isArray(value) ? "in" : "eq"]: value });
  const known = Object.keys(operators).join(", ");
  if (conditions.length === 0) throw invalid(`${quote(field)} needs one of the operators ${known}`);
  return allOf(
    conditions.map(([name, operand]) => {
      const operator = Object.hasOwn(operators, name) ? operators[name] : undefined;
      if (!operator) throw invalid(`the operator ${quote(name)} is not supported for ${quote(field)}; use ${known}`);
      return operator(operand);
    }),
  );
}

function allOf(clauses: Clause[]): Clause {
  let branches = ANYWHERE;
  for (const clause of clauses) {
    // To leave a clause out of the branches only widens them.
    if (branches.length * clause.branches.length > MAX_CONDITIONS) continue;
    branches = branches.flatMap((a) =>
      clause.branches.map((b) => ({
        entities: { ...a.entities, ...b.entities },
        metadata: { ...a.metadata, ...b.metadata },
      })),
    );
  }
  return { test: (row) => clauses.every(({ test }) => test(row)), branches };
}

function anyOf(clauses: Clause[]): Clause {
  const branches = clauses.flatMap((it) => it.branches);
  const isWide = branches.length > MAX_CONDITIONS;
  return { test: (row) => clauses.some(({ test }) => test(row)), branches: isWide ? ANYWHERE : branches };
}

function negated({ test }: Clause): Clause {
  return anywhere((row) => !test(row));
}

function anywhere(test: Test): Clause {
  return { test, branches: ANYWHERE };
}

function listIn(field: string, given: unknown): unknown[] {
  return parse(listOf(z.unknown(), MAX_CONDITIONS), given, `filters.${field}.in`);
}

function invalid(problem: string): AnnalistError {
  return new AnnalistError("invalid", `filters: ${problem}`);
}
