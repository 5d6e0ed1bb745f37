import type { Hit } from "@annalist/client";
import { RANKING_VERSION, type StoreOutput, type Verdict } from "@annalist/core";
import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { type Answer, Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { MemoryRow } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { Hits } from "./hits.tsx";
import { Comparison } from "./score.tsx";
import { momentOf, Request, type Traced, traceOf } from "./trace.tsx";

const TITLES: Record<Verdict["reason"], string> = {
  given: "Given",
  other_space: "In another space",
  later: "Written later",
  not_current: "Not current",
  filtered: "Filtered out",
  irrelevant: "Not relevant enough",
  outranked: "Outranked",
  repeat: "A repeat",
  told: "Told before",
  budget: "Cut by the budget",
  changed: "Given now, but not then",
};

type Explained = StoreOutput<"explain"> & { trace: Traced };

/** Makes the same read again, with every option that was recorded. It leaves no trace of its own. */
function useExplanation(here: Here): Answer<Explained> {
  const { store, space, address } = here;
  async function explain(): Promise<Explained> {
    const trace = await traceOf(here);
    return { trace, ...(await store.explain({ space: space.name, trace: trace.id, id: address.memory })) };
  }
  return useAnswer(explain, [address.memory]);
}

export function Repeat(here: Here): VNode {
  return (
    <Await answer={useExplanation(here)}>
      {({ trace, hits, same, degraded }) => (
        <>
          <Recorded {...here} trace={trace} />
          <h2>Asked again, as of the same moment</h2>
          {same ? (
            <Notice tone="good" title="These are the same memories that the agent was given, in the same order" />
          ) : (
            <Unlike {...trace} />
          )}
          <Hits {...{ hits, degraded }} at={(memory) => momentOf(trace, memory)}>
            <Notice title="Nothing" />
          </Hits>
        </>
      )}
    </Await>
  );
}

export function WhyNot(here: Here): VNode {
  return (
    <Await answer={useExplanation(here)}>
      {({ trace, verdict, same, degraded }) => (
        <>
          {verdict && <Finding {...verdict} trace={trace} />}
          {!same && <Unlike {...trace} />}
          {degraded.map(({ message }) => (
            <Notice key={message} tone="warn" title={message} />
          ))}
          <Recorded {...here} trace={trace} />
        </>
      )}
    </Await>
  );
}

function Finding({ reason, message, memory, state, hit, rival, trace }: Verdict & { trace: Traced }): VNode {
  const rivalTitle = reason === "repeat" ? "The one that says the same" : "The weakest that was taken";
  const sides = Object.entries({ "This memory": hit, [rivalTitle]: rival }).filter(([, it]) => it) as [string, Hit][];
  return (
    <section aria-label="Why it was not given">
      <Notice tone={reason === "given" ? "good" : "warn"} title={TITLES[reason]}>
        <p>{message}</p>
      </Notice>
      <div class="columns even">
        <div>
          <h2>This memory</h2>
          <ul class="panel rows">
            <MemoryRow {...{ memory, state }} marks={hit} at={reason === "later" ? {} : momentOf(trace, memory)} />
          </ul>
        </div>
        {rival && (
          <div>
            <h2>{rivalTitle}</h2>
            <ul class="panel rows">
              <MemoryRow memory={rival.memory} marks={rival} at={momentOf(trace, rival.memory)} />
            </ul>
          </div>
        )}
      </div>
      {sides.length > 0 && <Comparison hits={sides} />}
    </section>
  );
}

function Recorded(props: Here & { trace: Traced }): VNode {
  return (
    <Request {...props}>
      <a href={linkTo({ view: "trace", id: props.trace.id })}>Back to what was recorded</a>
    </Request>
  );
}

function Unlike({ ranking = 1, lacked }: Traced): VNode {
  const cause =
    ranking !== RANKING_VERSION
      ? "The ranking has changed since."
      : lacked.length > 0
        ? `The agent's answer lacked: ${lacked.join(", ")}.`
        : "Only an erasure or another model can change a past answer.";
  return (
    <Notice tone="warn" title="The same read no longer gives what the agent was given">
      <p>{cause}</p>
    </Notice>
  );
}
