import type { Output } from "@annalist/core";
import type { VNode } from "preact";
import { linkTo } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { type Inspected, inspectAt } from "../inspected.ts";
import { excerptOf, Warnings } from "../memory-row.tsx";
import { Notice } from "../notice.tsx";
import { PAGE, Paged, usePages } from "../pager.tsx";
import { counted, timeOf } from "../wording.ts";
import { ForgottenPassages, Words } from "../words.tsx";

/** A turn is shown up to this length, and whole on its own page. */
const TURN_LENGTH = 4_000;

export function Conversations(here: Here): VNode {
  const { id } = here.address;
  return (
    <section aria-label="Conversations">
      {id ? <Conversation {...here} session={id} /> : <Sessions {...here} />}
    </section>
  );
}

function Sessions({ space, when: { asOf } }: Here): VNode {
  return (
    <Await answer={useAnswer(() => space.sessions({ asOf, status: "all" }), [asOf])}>
      {({ sessions }) =>
        sessions.length === 0 ? (
          <Notice title="No conversation by this point">
            <p>
              An agent stores its turns with <code>observe</code>.
            </p>
          </Notice>
        ) : (
          <Paged items={sessions}>
            {(page) => (
              <ul class="panel rows">
                {page.map(({ session, turns, lastAt }) => (
                  <li key={session}>
                    <a class="stored whole-row" href={linkTo({ view: "conversations", id: session })}>
                      {session}
                    </a>
                    <p class="muted small">
                      {counted(turns, "turn")}, the last on {timeOf(lastAt)}
                    </p>
                  </li>
                ))}
              </ul>
            )}
          </Paged>
        )
      }
    </Await>
  );
}

function Conversation({ space, session, when }: Here & { session: string }): VNode {
  const { asOf } = when;
  const { start: cursor, pager } = usePages<string>(["conversation", space.name, session, asOf], ["Earlier", "Later"]);

  async function read(): Promise<Output<"conversation"> & { seen: Map<string, Inspected> }> {
    const page = await space.conversation(session, { asOf, limit: PAGE, cursor });
    const ids = page.turns.flatMap((turn) => [turn, ...turn.facts].map(({ memory }) => memory.id));
    return { ...page, seen: await inspectAt(space, [...new Set(ids)], when) };
  }
  return (
    <>
      <h2 class="stored">{session}</h2>
      <Await answer={useAnswer(read, [when, cursor])}>
        {({ turns, seen, cursor: next }) => (
          <>
            {turns.length === 0 && <Notice title="No turns by this point" />}
            <ol class="conversation">
              {turns.map((turn) => (
                <Turn key={turn.memory.id} {...turn} seen={seen} />
              ))}
            </ol>
            {pager(next)}
          </>
        )}
      </Await>
    </>
  );
}

function Turn({
  memory,
  facts,
  seen,
}: Output<"conversation">["turns"][number] & { seen: Map<string, Inspected> }): VNode {
  const { id, text, role, speaker, validFrom } = memory;
  const marks = seen.get(id);
  return (
    <li class={`panel ${role === "user" ? "from-user" : ""}`}>
      <p class="badges muted small">
        <bdi class="speaker">{speaker ?? role}</bdi>
        <a href={linkTo({ view: "memory", id })}>{timeOf(validFrom)}</a>
        <Warnings {...{ memory, marks }} state={marks?.state} />
      </p>
      <p class={`stored ${marks?.state === "current" ? "" : "muted"}`}>
        <Words {...{ text, marks }} length={TURN_LENGTH} />
      </p>
      <ForgottenPassages {...marks} />
      {facts.length > 0 && (
        <ul class="small" aria-label="The facts that came from this turn">
          {facts.map(({ memory }) => (
            <li key={memory.id} class="badges">
              <span class="badge key">fact</span>
              <a class="stored" href={linkTo({ view: "memory", id: memory.id })}>
                {excerptOf(memory.text)}
              </a>
              <Warnings memory={memory} marks={seen.get(memory.id)} state={seen.get(memory.id)?.state} />
            </li>
          ))}
        </ul>
      )}
    </li>
  );
}
