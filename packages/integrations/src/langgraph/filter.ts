import { AnnalistError, canonical, isPlainObject, quote } from "@annalist/core";

type Test = (value: unknown, operand: unknown) => boolean;

const equals: Test = (value, operand) =>
  typeof operand === "object" ? canonical(value) === canonical(operand) : value === operand;
const among: Test = (value, operand) => Array.isArray(operand) && operand.some((choice) => equals(value, choice));

/** Ranges coerce to numbers, as those of LangGraph's `InMemoryStore` do. */
const OPERATORS: Record<string, Test> = {
  $eq: equals,
  $ne: (value, operand) => !equals(value, operand),
  $in: among,
  $nin: (value, operand) => !among(value, operand),
  $gt: (value, operand) => Number(value) > Number(operand),
  $gte: (value, operand) => Number(value) >= Number(operand),
  $lt: (value, operand) => Number(value) < Number(operand),
  $lte: (value, operand) => Number(value) <= Number(operand),
};

/** Compiles a search's filter into a test of an item's value. */
export function filterOf(filter: Record<string, unknown>): (value: Record<string, unknown>) => boolean {
  const tests = Object.entries(filter).flatMap(([field, condition]) => {
    const operates = isPlainObject(condition) && Object.keys(condition).every((key) => key.startsWith("$"));
    return Object.entries(operates ? condition : { $eq: condition }).map(([operator, operand]) => {
      const test = OPERATORS[operator];
      if (!test) throw new AnnalistError("invalid", `filter.${field}: unknown operator ${quote(operator)}`);
      return { field, test, operand };
    });
  });
  return (value) => tests.every(({ field, test, operand }) => test(value[field], operand));
}
