import type { MemoryEvent } from "@annalist/client";
import { messageOf } from "@annalist/core";
import type { VNode } from "preact";
import { Await, useAnswer } from "../answer.tsx";
import { noteDamage } from "../damage.ts";
import { wordsOf } from "../event-words.tsx";
import type { Here } from "../here.ts";
import { LogEntry } from "../log-entry.tsx";
import { Notice } from "../notice.tsx";
import { PAGE, usePages } from "../pager.tsx";
import { hasCode } from "../problem.tsx";
import { numeral } from "../wording.ts";

/** An event, or why the one at a revision cannot be read. */
type Entry = MemoryEvent | { revision: number; problem: string };

export function Log(here: Here): VNode {
  const { store, space, address, when, news, progress, verifying } = here;
  // New events do not turn the pages back; only moving in time does.
  const { start: last = when.asOf.revision, pager } = usePages<number>([space.name, address.asOf]);
  const after = Math.max(0, last - PAGE);
  const live = !address.asOf && last === when.asOf.revision && !news.away && progress && verifying.damage.length === 0;

  async function rowOf(entry: Entry): Promise<VNode> {
    return (
      <li key={entry.revision}>
        {"problem" in entry ? (
          <div class="log-entry">
            <span class="badge bad">unreadable</span>
            <p class="stored">
              Revision {numeral(entry.revision)} cannot be checked. {entry.problem}
            </p>
          </div>
        ) : (
          <LogEntry {...entry} reason={entry.payload?.reason}>
            {await wordsOf(store, entry)}
          </LogEntry>
        )}
      </li>
    );
  }
  const page = async (): Promise<VNode[]> => Promise.all((await entriesOf(here, after, last)).reverse().map(rowOf));
  return (
    <>
      <Health {...here} />
      <section>
        <h2>Events {live && <span class="badge good">live</span>}</h2>
        <Await answer={useAnswer(page, [last, address])}>
          {(rows) =>
            rows.length === 0 ? (
              <Notice title="No events by this point" />
            ) : (
              <>
                <ol class="panel rows">{rows}</ol>
                {pager(after || undefined)}
              </>
            )
          }
        </Await>
      </section>
    </>
  );
}

/** A feed ends at damage, so another one is opened past it. */
async function entriesOf({ space }: Here, after: number, last: number): Promise<Entry[]> {
  const entries: Entry[] = [];
  const reached = (): number => after + entries.length;
  while (reached() < last) {
    try {
      for await (const event of space.events({ after: reached(), salvage: true })) {
        if (entries.push(event) === last - after) break;
      }
      break;
    } catch (error) {
      if (!hasCode(error, "corrupt")) throw error;
      noteDamage(error);
      entries.push({ revision: reached() + 1, problem: messageOf(error) });
    }
  }
  return entries;
}

/** The head of the chain and the read models' lag. Both are of the whole space today, wherever the slider is. */
function Health({ verifying, progress }: Here): VNode {
  const [verified] = verifying.last?.spaces ?? [];
  const lags = { Memories: progress?.memories, Search: progress?.search, Embeddings: progress?.embeddings };
  return (
    <div class="columns even">
      <section>
        <h2>Hash chain</h2>
        <dl class="panel padded small">
          <dt class="muted">The hash of the last event that verified</dt>
          <dd>{verified?.revision ? <code>{verified.head}</code> : "–"}</dd>
        </dl>
      </section>
      <section>
        <h2>Projector lag</h2>
        <dl class="panel padded figures">
          {Object.entries(lags).map(([projection, it]) => (
            <div key={projection}>
              <dt class="muted small">{projection}</dt>
              <dd>{!it ? "–" : it.lag === 0 ? "up to date" : `${numeral(it.lag)} behind`}</dd>
            </div>
          ))}
        </dl>
      </section>
    </div>
  );
}
