import type { Place } from "@annalist/core";
import { credentialOfField } from "./credential-names.ts";
import { isMixed } from "./values.ts";

// In JSON, what a value is may be said by its neighbours, and not by the name of its own field.

/** The fields that say what the `value` or `text` beside them is. */
const LABELS = ["field", "selector", "locator", "element", "header", "label"];
/** What follows the name in a selector such as `input[name="password"]` or `#password-input`. */
const AFTER_LABEL = /(?:[\W_]?(?:input|field|box))?\W*$/i;
/** The fields that hold a version of what their parent names. Others, such as a schema's `pattern`, describe it. */
const VERSION =
  /^(?:old|new|current|previous|next|from|to|value|text|plain(?:text)?|raw|confirm|primary|secondary|prod(?:uction)?|staging|dev)$/i;
const PLURAL = /(?<=pass(?:word|phrase|code)|key|secret|token)s$/i;
/** The fields beside which a pin is one on a circuit board. */
const HARDWARE = ["board", "gpio", "chip", "voltage", "direction", "pull", "pwm", "sensor", "connector"];

/** What a text in a caller's JSON is called. */
export function nameAt(text: string, name: string, { parent, at, parentName = "" }: Place): string {
  const own = /^\d*$/.test(text) ? name : name.replace(PLURAL, "");
  if (Array.isArray(parent)) {
    const before: unknown = parent[Number(at) - 1];
    if (typeof before !== "string" || !credentialOfField(before) || text.startsWith("--")) return own;
    // After an option comes its value. After any other name may come another name, as in a list of columns.
    return /^--?[\w-]+$/.test(before) || (/^[\w-]+$/.test(before) && parent.length === 2 && isMixed(text))
      ? before
      : own;
  }
  if (/^pin$/i.test(name) && HARDWARE.some((field) => field in parent)) return "GPIO pin";
  if (credentialOfField(own)) return own;
  if (at === "value" || at === "text") {
    const label = LABELS.map((field) => parent[field]).find((it) => typeof it === "string");
    if (label) return label.slice(-60).replace(AFTER_LABEL, "");
  }
  const holder = parentName.slice(-40).replace(PLURAL, "");
  const isOneOfThem = VERSION.test(name) || (/pass\w+s$/i.test(parentName.slice(-12)) && isMixed(text));
  return isOneOfThem && credentialOfField(holder) ? holder : own;
}

/** Whether it is a number in a list that is not one of cards. In a long list, some pass for a card's by chance. */
export function isInSeries(name: string, { parent, at }: Place): boolean {
  return Array.isArray(parent) && typeof parent[Number(at)] === "number" && !/card/i.test(name.slice(-40));
}
