import type { Showing } from "@annalist/core";
import type { VNode } from "preact";

/** Which part of a memory matched, and what in it no longer counts. */
export type Marks = Showing & { forgottenPassages?: string[]; rejected?: true };

/** A text, or its passage that matched, up to a length. Its outdated passages are marked in their places. */
export function Words({ text, marks = {}, length }: { text: string; marks?: Marks; length: number }): VNode {
  const { passage, outdatedPassages = [] } = marks;
  const start = passage?.start ?? 0;
  const end = passage?.end ?? Math.min(text.length, length);
  const edges = [start, ...outdatedPassages.flatMap(({ start, end }) => [start, end]), end].map((edge) =>
    Math.min(Math.max(edge, start), end),
  );
  const parts = edges.slice(1).map((edge, index) => {
    const part = text.slice(edges[index], edge).toWellFormed();
    if (index % 2 === 0 || part === "") return part;
    return (
      <mark key={edge} title="Outdated">
        {part}
      </mark>
    );
  });
  return (
    <>
      {start > 0 && "…"}
      {parts}
      {end < text.length && "…"}
    </>
  );
}

export function ForgottenPassages({ forgottenPassages }: Marks): VNode | null {
  if (!forgottenPassages) return null;
  return (
    <ul class="small" aria-label="The passages that are forgotten">
      {forgottenPassages.map((text, index) => (
        <li key={index} class="badges">
          <span class="badge warn">forgotten passage</span>
          <span class="stored muted">{text}</span>
        </li>
      ))}
    </ul>
  );
}
