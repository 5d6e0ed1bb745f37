import type { Memory } from "@annalist/client";
import { canonical } from "@annalist/core";
import type { VNode } from "preact";
import { excerptOf } from "../memory-row.tsx";

const LEAD = 80;
/** Every change raises these. */
const BOOKKEEPING = ["version", "revision", "recordedAt"];

/** The fields in which two versions differ. */
export function Edits({ before, after }: { before: Memory; after: Memory }): VNode {
  const shown = (value: unknown): string =>
    value === undefined ? "none" : typeof value === "string" ? value : canonical(value);
  const edits = (Object.keys({ ...before, ...after }) as (keyof Memory)[])
    .map((field) => ({ field, was: shown(before[field]), is: shown(after[field]) }))
    .filter(({ field, was, is }) => was !== is && !BOOKKEEPING.includes(field));
  return (
    <dl class="facts small">
      {edits.map(({ field, was, is }) => (
        <div key={field}>
          <dt>{field}</dt>
          <dd>
            <del class="stored">{departure(was, is)}</del> <ins class="stored">{departure(is, was)}</ins>
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** An excerpt that starts a little before a text first differs from another. */
function departure(text: string, other: string): string {
  let same = 0;
  while (same < text.length && text[same] === other[same]) same++;
  return excerptOf(same > LEAD ? `…${text.slice(same - LEAD).toWellFormed()}` : text);
}
