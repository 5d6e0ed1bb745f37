import { AnnalistError, messageOf } from "@annalist/core";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Address, amend, linkTo } from "./address.ts";
import { Await, Edition, useAnswer } from "./answer.tsx";
import { Export } from "./dialogs/export.tsx";
import type { Here } from "./here.ts";
import { Notice } from "./notice.tsx";
import type { Session } from "./session.ts";
import { TimeBar } from "./time-bar.tsx";
import { Changes } from "./views/changes.tsx";
import { Log } from "./views/log.tsx";
import { Memories } from "./views/memories.tsx";
import { MemoryPage } from "./views/memory.tsx";
import { Profile } from "./views/profile.tsx";
import { Trace } from "./views/trace.tsx";

const TABS = { memories: "Memories", profile: "Profile", changes: "Changes", log: "Log" };
const VIEWS = new Map<string, (here: Here) => VNode>(
  Object.entries({
    memories: Memories,
    profile: Profile,
    changes: Changes,
    log: Log,
    memory: MemoryPage,
    trace: Trace,
  }),
);

/** It polls: a feed would hold one of the six connections that a browser shares among all its tabs. */
const POLL_MS = 1_500;

interface Props {
  session: Session;
  address: Address;
  name: string;
  onRefused(error: AnnalistError): void;
}

export function SpacePage({ session, address, name, onRefused }: Props): VNode {
  const { store } = session;
  const { asOf, validAt, view = "memories", id } = address;
  const [visit, setVisit] = useState(0);
  const whole = useAnswer(async () => store.space(name).activity({ periods: 96 }), [visit]);
  const point = useAnswer(async () => store.space(name).activity({ periods: 1, asOf }), [visit, asOf]);
  const status = useAnswer(async () => (await store.status({ space: name })).spaces[0], []);
  const head = Math.max(
    status.value?.revision ?? 0,
    ...[whole, point].map(({ value }) => value?.snapshot.revision ?? 0),
  );
  const away = status.error !== undefined;
  const unseen = asOf || point.stale ? 0 : Math.max(0, head - (point.value?.snapshot.revision ?? head));

  function toNow(): void {
    amend({ asOf: undefined });
    setVisit((count) => count + 1);
  }
  useEffect(() => {
    const timer = setInterval(() => document.hidden || status.again(), POLL_MS);
    return () => clearInterval(timer);
  }, []);
  useEffect(() => {
    if (status.error instanceof AnnalistError && status.error.code === "unauthorized") onRefused(status.error);
    // Other views hold still while they are being read.
    else if (view === "log" && unseen > 0) toNow();
  });
  useEffect(() => (away ? () => setVisit((count) => count + 1) : undefined), [away]);
  useEffect(() => scrollTo(0, 0), [view, id]);

  const View = VIEWS.get(view) ?? Memories;
  return (
    <Await answer={{ ...whole, again: toNow }}>
      {({ periods }) => (
        <>
          <TimeBar {...{ address, periods, head, unseen, toNow }} point={point} />
          {away && (
            <Notice tone="warn" title="Out of touch with the server, and still trying">
              <p>{messageOf(status.error)}</p>
            </Notice>
          )}
          <Await answer={point}>
            {({ snapshot, previous = 0 }) => {
              const when = { asOf: snapshot, validAt };
              const space = store.space(name);
              const here = { ...session, address, space, when, previous, progress: status.value, toNow };
              return (
                <>
                  <div class="tabs">
                    <nav aria-label="Views">
                      {Object.entries(TABS).map(([tab, title]) => (
                        <a key={tab} href={linkTo({ view: tab })} aria-current={tab === view && "page"}>
                          {title}
                        </a>
                      ))}
                    </nav>
                    <Export {...here} />
                  </div>
                  {/* A new event may be an erasure, which reaches the past too. */}
                  <Edition.Provider value={`${head} ${visit}`}>
                    <View key={id} {...here} />
                  </Edition.Provider>
                </>
              );
            }}
          </Await>
        </>
      )}
    </Await>
  );
}
