import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { amend, currentAddress, hrefOf, pointOf } from "./address.ts";
import { Await, Refresh, useAnswer } from "./answer.tsx";
import { ExportSpace } from "./dialogs/export.tsx";
import type { Here, Visit } from "./here.ts";
import { Notice } from "./notice.tsx";
import { usePoll } from "./poll.ts";
import { Tabs, type Views } from "./tabs.tsx";
import { TimeBar } from "./time-bar.tsx";
import { useVerification } from "./verification.ts";
import { VerificationBar } from "./verification-bar.tsx";
import { Answers } from "./views/answers.tsx";
import { Changes } from "./views/changes.tsx";
import { Conversations } from "./views/conversations.tsx";
import { Extraction } from "./views/extraction.tsx";
import { Log } from "./views/log.tsx";
import { Memories } from "./views/memories.tsx";
import { MemoryPage } from "./views/memory.tsx";
import { Profile } from "./views/profile.tsx";
import { Repeat, WhyNot } from "./views/repeat.tsx";
import { Trace } from "./views/trace.tsx";

const VIEWS: Views<Here> = {
  memories: { tab: "Memories", View: Memories },
  profile: { tab: "Profile", View: Profile },
  conversations: { tab: "Conversations", View: Conversations },
  changes: { tab: "Changes", View: Changes },
  answers: { tab: "Answers", View: Answers },
  extraction: { tab: "Extraction", View: Extraction },
  log: { tab: "Log", View: Log },
  memory: { View: MemoryPage },
  trace: { View: Trace },
  repeat: { View: Repeat },
  why: { View: WhyNot },
};
/** An answer has a moment of its own and extraction is of the present, so the slider has no say in these. */
const WITHOUT_SLIDER = ["answers", "trace", "repeat", "why", "extraction"];

/** Each part asks for itself, so that a damaged event takes down only those that read it. */
export function SpacePage({ name, ...visit }: Visit & { name: string }): VNode {
  const { store, address } = visit;
  const { validAt, view = "memories", id } = address;
  const hasSlider = !WITHOUT_SLIDER.includes(view);
  const asOf = hasSlider ? pointOf(address) : undefined;
  const [refreshes, setRefreshes] = useState(0);
  const whole = useAnswer(async () => store.space(name).activity({ periods: 96 }), [refreshes]);
  const point = useAnswer(() => store.space(name).snapshot({ asOf }), [refreshes, asOf]);
  const status = useAnswer(() => store.status({ space: name }), []);
  const verifying = useVerification(store, { space: name });
  usePoll(status.again);
  // It checks the last events, which is all that is checked unasked in a large space.
  useAnswer(() => store.news({ space: name }), []);

  const [progress] = status.value?.spaces ?? [];
  const head = Math.max(...[progress, whole.value?.snapshot, point.value].map((it) => it?.revision ?? 0));
  const unseen = asOf || point.stale ? 0 : head - (point.value?.revision ?? head);
  // A time that has not come yet, such as the end of today, takes in each new event.
  useEffect(() => void (asOf && point.again()), [progress?.revision]);
  function toNow(): void {
    // A dialog's work may end after the user has gone elsewhere.
    if (currentAddress().space !== name) return;
    amend({ asOf: undefined });
    setRefreshes((count) => count + 1);
  }
  // Other views hold still while they are being read.
  useEffect(() => void (view === "log" && unseen > 0 && toNow()));

  const isEmpty = whole.value && head === 0;
  const View = isEmpty ? NoSpace : (VIEWS[view]?.View ?? Memories);
  const hereAt = (snapshot: Here["when"]["asOf"]): Here => {
    return { ...visit, space: store.space(name), when: { asOf: snapshot, validAt }, progress, verifying, toNow };
  };
  const findings = verifying.last?.spaces.flatMap(({ problem, withheld }) => problem?.message ?? (withheld || []));
  return (
    <>
      <VerificationBar {...{ verifying, head }} />
      {hasSlider && (
        <TimeBar {...{ store, name, address, point, head, unseen, toNow }} periods={whole.value?.periods} />
      )}
      <Tabs views={VIEWS} current={view}>
        <a href={hrefOf({ prefix: name })}>Everything under this name</a>
        {point.value && !isEmpty && <ExportSpace {...hereAt(point.value)} />}
      </Tabs>
      <Await answer={{ ...point, stale: point.stale || whole.stale }}>
        {(snapshot) => (
          // What verification finds reaches the past too.
          <Refresh on={[head, refreshes, findings, verifying.damage.length]}>
            <View key={id} {...hereAt(snapshot)} />
          </Refresh>
        )}
      </Await>
    </>
  );
}

function NoSpace(): VNode {
  return (
    <Notice title="No space has this name">
      <p>A space appears with its first memory. Case matters in a name.</p>
    </Notice>
  );
}
