import { AnnalistError, isPlainObject } from "@annalist/core";
import type { VariableName } from "./variable-names.ts";

// A setting that would have no effect is refused, so that nobody believes it to be in force.

/** Refuses the first of these ANNALIST_ variables that is set. `why` follows its name in the message. */
export function refuseVariables(names: VariableName[], why: string): void {
  const name = names.find((name) => process.env[`ANNALIST_${name}`]?.trim());
  if (name) throw new AnnalistError("invalid", `ANNALIST_${name}: ${why}`);
}

/** Refuses the fields of the built-in forms beside a caller's own function. The fields of a class are its own business. */
export function refuseFields(option: string, given: object, method: string, fields: string[]): void {
  const field = isPlainObject(given) && fields.find((field) => given[field] !== undefined);
  if (field) throw new AnnalistError("invalid", `${option}.${field}: has no effect on your own ${method} function`);
}
