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
import { paging, placeInSpace } from "./cursor.ts";
import { scan, versionsOf } from "./memories.ts";
import { outdatedAmong } from "./outdated.ts";
import { openRows } from "./rows.ts";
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
  const said = (await openRows(context, space, rows.slice(0, limit))).map(withState);

  const facts = new Map<string, WithState[]>();
  const labels = said.map(({ memory }) => hashLabel(space, label.derivedFrom(memory.id)));
  for (const derived of labels.length > 0 ? await versionsOf(context, space, { revision, labels }) : []) {
    if (!isFact(derived.content)) continue;
    for (const turn of new Set(derived.derivedFrom)) addToGroup(facts, turn, withState(derived));
  }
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
  const next = rows.length > limit ? cursorAt({ snapshot, after: rows[limit - 1]?.created }) : undefined;
  return compact({ turns, cursor: next, snapshot });
};
