import type { ComponentChildren, VNode } from "preact";

/** Values beside their names. One that is undefined is left out. */
export function Facts({ facts, panel }: { facts: Record<string, ComponentChildren>; panel?: boolean }): VNode {
  const known = Object.entries(facts).filter(([, fact]) => fact !== undefined);
  return (
    <dl class={`facts small ${panel ? "panel padded" : ""}`}>
      {known.map(([name, fact]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd class="stored">{fact}</dd>
        </div>
      ))}
    </dl>
  );
}
