import {
  type Content,
  type Draft,
  isAssistantRole,
  isToolRole,
  isUntrusted,
  label,
  millis,
  type Said,
  type Secrets,
  screen,
  showsEarly,
  speechIn,
  type Version,
} from "@annalist/core";
import { digestOf, hashLabel } from "../log/hashes.ts";
import { timeOf } from "../log/present.ts";
import { clearEventsAt, eventsAt } from "../log/read.ts";
import type { Row, RowQuery } from "../ports/index.ts";
import { scan } from "../read/memories.ts";
import { openRows } from "../read/rows.ts";
import { isTurn } from "../read/sessions.ts";
import type { ReadContext } from "../read/snapshot.ts";

// A session's turns as `observe` compares a list with them: as they were first said, whatever has become of them since.

const IDENTITY = "message:";
/** How many turns of an abandoned branch may lie between two neighbours in a list. */
const BRANCH = 200;

type TurnSource = ReadContext & { secrets?: Secrets };

export interface StoredTurn extends Said {
  version: Version;
}

/** Which part of which message a turn is. It is kept as the turn's fingerprint. */
export function identityOf(session: string, id: string, role: string | undefined, part: number): string {
  return IDENTITY + digestOf([session, id, role ?? "", part]).slice(0, 32);
}

export function saidIn(
  { role, speaker, text, source }: Pick<Draft, "role" | "speaker" | "text" | "source">,
  at?: string,
): Said {
  return {
    words: JSON.stringify([role, speaker, text?.trim()]),
    identity: source?.fingerprint?.startsWith(IDENTITY) ? source.fingerprint : undefined,
    at: at === undefined ? undefined : millis(at),
    answers: isAssistantRole(role) || isToolRole(role),
  };
}

/**
 * Some of a session's first turns and some of its last, in order. `heard` has the last ones too, with anything untrusted
 * that was put in the session between them.
 */
export async function storedTurns(
  context: TurnSource,
  space: string,
  session: string,
  revision: number,
  count: { first: number; last: number },
): Promise<{ turns: StoredTurn[]; heard: Content[]; isPartial: boolean }> {
  const labels = [hashLabel(space, label.session(session))];
  async function take(order: RowQuery["order"], limit: number): Promise<Row[]> {
    const found: Row[] = [];
    for await (const rows of scan(context, space, { revision, labels, order, limit })) {
      found.push(...rows.filter((row) => isTurn(row) || !row.derivedFrom));
      if (found.length >= limit) break;
    }
    return found.slice(0, limit);
  }
  const last = (await take("newest", count.last)).reverse();
  const isPartial = last.length === count.last;
  const first = isPartial && count.first > 0 ? await take("oldest", count.first) : [];
  const rows = [...first.filter(({ created }) => created < (last[0] as Row).created), ...last];
  const versions = await openRows(context, space, rows);
  const turns = versions.filter(({ content }) => showsEarly(content));
  const heard = versions.map(({ content }) => content).filter((it) => showsEarly(it) || isUntrusted(it));
  return { turns: await asFirstSaid(context, space, turns), heard, isPartial };
}

/** The last untrusted things in a session, however long ago. */
export async function untrustedIn(
  context: TurnSource,
  space: string,
  session: string,
  revision: number,
  limit: number,
): Promise<Content[]> {
  const labels = [hashLabel(space, label.untrusted(session))];
  const rows = await context.memories.find(space, { revision, labels, order: "newest", limit });
  return (await openRows(context, space, rows.reverse())).map(({ content }) => content);
}

/** The places in a list whose turns the session lacks, and where it once had a turn. What was erased must not come back. */
export async function erasedGaps(
  { log, memories }: TurnSource,
  space: string,
  session: string,
  matches: (StoredTurn | undefined)[],
): Promise<Set<number>> {
  const erased = new Set<number>();
  let [gap, from] = [[] as number[], 0];
  for (const [index, match] of matches.entries()) {
    if (!match) {
      gap.push(index);
      continue;
    }
    const { created } = match.version;
    if (gap.length > 0) {
      const range = { order: "newest", limit: gap.length + (from ? BRANCH : 0) } as const;
      const marks = await memories.marks(space, hashLabel(space, label.session(session)), created - 1, range);
      const between = marks.filter((revision) => revision > from);
      const ids = (await clearEventsAt(log, space, between)).map(({ id }) => id);
      const left = ids.length > 0 ? await memories.count(space, { revision: created, ids }) : 0;
      if (left < ids.length) for (const place of gap) erased.add(place);
    }
    [gap, from] = [[], created];
  }
  return erased;
}

/** The newest turn with each identity in a list, wherever it lies. */
export async function turnsWithIds(
  context: TurnSource,
  space: string,
  revision: number,
  list: Said[],
): Promise<Map<string | undefined, StoredTurn>> {
  const labels = list.flatMap(({ identity }) => (identity ? hashLabel(space, label.imported(identity)) : []));
  const rows = labels.length > 0 ? await context.memories.find(space, { revision, labels }) : [];
  return new Map(
    (await asFirstSaid(context, space, await openRows(context, space, rows))).map((turn) => [turn.identity, turn]),
  );
}

async function asFirstSaid(context: TurnSource, space: string, versions: Version[]): Promise<StoredTurn[]> {
  const changed = versions.filter(({ revision, created }) => revision > created).map(({ created }) => created);
  const firsts = new Map((await eventsAt(context, space, changed)).map((event) => [event.revision, event]));
  return versions.map((version) => {
    const first = firsts.get(version.created);
    const { validFrom } = version.standing;
    const isDated = validFrom !== timeOf(first ?? version);
    const said = first?.payload?.content ?? version.content;
    // Turns that were imported, or stored by an earlier release, may still have their markup and their secrets.
    const text = screen(context.secrets, speechIn(said.text, said.role), "redact").value;
    return { ...saidIn({ ...said, text }, isDated ? validFrom : undefined), version };
  });
}
