import type { Degraded, Hit, Memory } from "@annalist/client";
import type { ComponentChildren, VNode } from "preact";
import type { Address } from "../address.ts";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { Score } from "./score.tsx";

interface Props {
  /** Those of a context have no score. */
  hits: (Hit | { memory: Memory })[];
  degraded: Degraded;
  /** For a read that was not made by this page: the moment at which each memory's page opens. */
  at?(memory: Memory): Address;
  /** What to show if there are none. */
  children: ComponentChildren;
}

export function Hits({ hits, degraded, at, children }: Props): VNode {
  const best = Math.max(...hits.map((hit) => ("score" in hit ? hit.score : 0)));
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
            <MemoryRow key={hit.memory.id} memory={hit.memory} state="current" at={at?.(hit.memory)}>
              {at && <bdi class="badge">{hit.memory.space}</bdi>}
              {"score" in hit && <Score {...{ hit, best }} />}
            </MemoryRow>
          ))}
        </ol>
      )}
    </>
  );
}
