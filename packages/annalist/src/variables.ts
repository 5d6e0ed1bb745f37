import { readFileSync } from "node:fs";
import { AnnalistError, messageOf, parse } from "@annalist/core";
import { z } from "zod";
import type { VariableName } from "./variable-names.ts";

// What the settings of every part are read and checked with.

export const path = z.string().min(1, "must not be empty");
export const secret = z.string().regex(/^[!-~]*$/, "must be printable ASCII with no spaces");
export const httpUrl = z
  .url({ protocol: /^https?$/, error: "must be an http or https address", abort: true })
  .refine(
    (url) => !/^[^/]*\/\/[^/]*@/.test(url),
    "must not contain a user name or password; give the API key in its own setting",
  );

/** One of the ANNALIST_ variables, validated. An empty one counts as unset. */
export function variable<Schema extends z.ZodType>(name: VariableName, schema: Schema): z.output<Schema> {
  return parse(schema, process.env[`ANNALIST_${name}`]?.trim() || undefined, `ANNALIST_${name}`);
}

/** The bytes of the file that a variable names. */
export function fileIn(name: VariableName): Buffer | undefined {
  const file = variable(name, z.string().optional());
  try {
    return file === undefined ? undefined : readFileSync(file);
  } catch (error) {
    throw new AnnalistError("invalid", `ANNALIST_${name}: ${messageOf(error)}`);
  }
}

/** The JSON in the file that a variable names, if it is set. */
export function jsonIn(name: VariableName): unknown {
  const bytes = fileIn(name);
  try {
    return bytes && JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new AnnalistError("invalid", `ANNALIST_${name}: the file must be JSON in UTF-8: ${(error as Error).message}`);
  }
}
