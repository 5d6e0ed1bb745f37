import type { Degraded, Hit, Memory } from "@annalist/client";
import type { StoreOutput } from "@annalist/core";
import type { ComponentChildren, VNode } from "preact";
import type { Address } from "../address.ts";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { Score } from "./score.tsx";

interface Props {
  /** What a context has from its profile or its session has no score. */
  hits: StoreOutput<"explain">["hits"];
  degraded: Degraded;
  /** For a read that was not made by this page: the moment at which each memory's page opens. */
  at?(memory: Memory): Address;
  /** What to show if there are none. */
  children: ComponentChildren;
}

export function Hits({ hits, degraded, at, children }: Props): VNode {
  const best = Math.max(...hits.map(({ score = 0 }) => score));
  return (
    <>
      {degraded.map(({ message }) => (
        <Notice key={message} tone="warn" title="These results may be incomplete">
          <p>{message}</p>
        </Notice>
      ))}
      {hits.length === 0 ? (
        children
      ) : (
        <ol class="panel rows">
          {hits.map((hit) => (
            <MemoryRow key={hit.memory.id} memory={hit.memory} state="current" marks={hit} at={at?.(hit.memory)}>
              {at && <bdi class="badge">{hit.memory.space}</bdi>}
              {hit.why && <Score hit={hit as Hit} best={best} />}
            </MemoryRow>
          ))}
        </ol>
      )}
    </>
  );
}
