import {
  addToGroup,
  compact,
  isFact,
  label,
  type Memory,
  type MemoryState,
  present,
  stateOf,
  type Version,
} from "@annalist/core";
import { hashLabel } from "../log/hashes.ts";
import type { Row } from "../ports/index.ts";
import { AnswerSize, answerTooLarge } from "./answer-size.ts";
import { paging, placeInSpace } from "./cursor.ts";
import { scan } from "./memories.ts";
import { outdatedAmong } from "./outdated.ts";
import { eachVersion } from "./rows.ts";
import { isTurn } from "./sessions.ts";
import { type Handler, snapshotOf, viewOf } from "./snapshot.ts";

type WithState = { memory: Memory; state: MemoryState };

export const conversation: Handler<"conversation"> = async (context, space, { session, asOf, limit, cursor }) => {
  const { from, cursorAt } = paging(placeInSpace, cursor, { conversation: space, session });
  const snapshot = await snapshotOf(context, space, from?.snapshot ?? asOf);
  const { revision, moment } = viewOf(snapshot);
  const withState = (version: Version): WithState => ({
    memory: present(space, version, moment.at),
    state: stateOf(version, moment),
  });

  const rows: Row[] = [];
  const query = { revision, labels: [hashLabel(space, label.session(session))], after: from?.after, limit: limit + 1 };
  for await (const page of scan(context, space, query)) if (rows.push(...page.filter(isTurn)) > limit) break;

  /** Some turns and the facts that came from each, unless they are too much for one page. */
  async function read(some: Row[]): Promise<{ said: WithState[]; facts: Map<string, WithState[]> } | undefined> {
    const size = new AnswerSize();
    const said: WithState[] = [];
    for await (const version of eachVersion(context, space, some)) {
      said.push(withState(version));
      if (!size.fits(said.at(-1))) return undefined;
    }
    const facts = new Map<string, WithState[]>();
    const ids = new Set(said.map(({ memory }) => memory.id));
    const labels = [...ids].map((id) => hashLabel(space, label.derivedFrom(id)));
    for await (const page of labels.length > 0 ? scan(context, space, { revision, labels }) : []) {
      for await (const derived of eachVersion(context, space, page)) {
        if (!isFact(derived.content)) continue;
        const fact = withState(derived);
        for (const turn of new Set(derived.derivedFrom?.filter((id) => ids.has(id)))) {
          if (!size.fits(fact)) return undefined;
          addToGroup(facts, turn, fact);
        }
      }
    }
    return { said, facts };
  }
  let count = Math.min(limit, rows.length);
  let page = await read(rows.slice(0, count));
  while (!page) {
    if (count === 1) throw answerTooLarge("one turn has too many facts, so read the session with turns and list");
    count = Math.ceil(count / 4);
    page = await read(rows.slice(0, count));
  }
  const { said, facts } = page;
  const outdated = await outdatedAmong(
    context,
    snapshot,
    moment,
    said.map(({ memory }) => memory),
  );

  const turns = said.map(({ memory, state }) =>
    compact({
      memory,
      state,
      facts: facts.get(memory.id) ?? [],
      outdatedBy: outdated.get(memory)?.map(({ id }) => id),
    }),
  );
  const next = rows.length > count ? cursorAt({ snapshot, after: rows[count - 1]?.created }) : undefined;
  return compact({ turns, cursor: next, snapshot });
};
