import { isPlainObject, jsonObject, parse } from "@annalist/core";
import { type Operation, validateNamespace } from "@langchain/langgraph-checkpoint";
import { z } from "zod";

const labels = z.array(z.string());
const count = z.int().min(0).optional();

const get = z.strictObject({ namespace: labels, key: z.string() });
const put = get.extend({ value: jsonObject.nullable(), index: z.union([z.literal(false), labels]).nullish() });
const search = z.strictObject({
  namespacePrefix: labels,
  query: z.string().nullish(),
  // Not `jsonObject`, which drops a field that is `undefined` and would so widen the filter.
  filter: z.custom<Record<string, unknown>>(isPlainObject, "must be an object").nullish(),
  offset: count,
  limit: count,
});
const listNamespaces = z.strictObject({
  matchConditions: z.array(z.strictObject({ matchType: z.enum(["prefix", "suffix"]), path: labels })).optional(),
  maxDepth: z.int().min(1).optional(),
  offset: count.default(0),
  limit: count.default(100),
});

export type Put = z.output<typeof put>;
export type Search = z.output<typeof search>;
export type ListNamespaces = z.output<typeof listNamespaces>;
export type Read = z.output<typeof get> | Search | ListNamespaces;

/** LangGraph tells its operations apart by their fields. A bad namespace gets LangGraph's own error. */
export function parseOperation(operation: Operation): Put | Read {
  if ("namespacePrefix" in operation) {
    validateNamespace(operation.namespacePrefix, { allowEmpty: true, allowReservedRoot: true });
    return parse(search, operation);
  }
  if (!("namespace" in operation)) return parse(listNamespaces, operation);
  validateNamespace(operation.namespace, { allowReservedRoot: true });
  return parse("value" in operation ? put : get, operation);
}
