import {
  AnnalistError,
  type Draft,
  isAnswerRole,
  isAssistantRole,
  isUntrusted,
  label,
  limits,
  type Output,
  QUESTION_TURNS,
  type Request,
  type Secrets,
  type Step,
  type Version,
  type Written,
} from "@annalist/core";
import {
  type Command,
  type Context,
  firstUseOf,
  newId,
  type Outcome,
  type Reader,
  type Reservation,
  read,
  type Stream,
  whileReserved,
  yieldIfDue,
} from "../../kernel/index.ts";
import { rememberAll, written } from "../memories/write.ts";
import { erasedGaps, erasedTurns } from "./erased-turns.ts";
import { forgottenLike, withForgotten } from "./forgotten-turns.ts";
import { erasedTurnOf, exchangesOf, type NewTurn, stepsHolding, withoutRepetitions } from "./late-replies.ts";
import { isShortExchange, lineUp } from "./line-up.ts";
import { type ListedTurns, listedTurns, type Turn, withoutSecrets } from "./listed-turns.ts";
import type { Chatting } from "./recent-chats.ts";
import { type Heard, passesOnUntrusted } from "./reply-trust.ts";
import { screenAnswers } from "./screen-answers.ts";
import {
  asFirstSaid,
  restoreCuts,
  type StoredTurn,
  type StoredTurns,
  saidIn,
  storedTurns,
  turnsWithIds,
  untrustedIn,
  type WholeSession,
  type Window,
} from "./stored-turns.ts";

/** How many turns before a reply are looked at for what it may repeat, and how many untrusted ones before those. */
const RECENT = 20;
/** How many more turns than twice its list a session may have had meanwhile, in other chats and abandoned branches. */
const SLACK = 200;

/** A request's messages, as turns. */
interface Chat extends ListedTurns {
  session: string;
  restamped: boolean;
  /** For each answer to an erased turn, the erased turns that it answers, and whether it answers others too. */
  answersErased?: Map<Turn, { erased: Draft[]; isShared: boolean }>;
}

/** What to do with a turn: store it by a `step`, or nothing if it is `known`. One with neither is left out. */
interface Verdict {
  redacted?: string[];
  step?: Step;
  known?: Version;
}

/** Stores the turns of a list that its session does not have yet. */
export async function observe(
  context: Context & Chatting,
  space: Stream,
  { session, messages, restamped = false, ...options }: Omit<Request<"observe">, "extract">,
): Promise<Output<"observe">> {
  const recent = context.recentChats.get(space, session);
  const { known, ...listed } = await listedTurns(messages, session, context.secrets, recent.messages);
  const chat = { ...listed, session, restamped };
  const [{ id, at, role } = {}] = messages;
  const isSingle = messages.length <= 1 && !id && !at && options.idempotencyKey === undefined;
  // No turn of the session bears on this, so it need not wait for other writes.
  if (isSingle && !isAssistantRole(role) && !chat.turns.some(({ mayGiveSecret }) => mayGiveSecret)) {
    const turns = chat.turns.filter(hasWords);
    if (!(await mayBeWithdrawn(await read(context, space), chat))) {
      return { ...(await rememberAll(context, space, turns, options)), skipped: chat.skipped };
    }
  }

  // The list is compared with its session when its turn has come, so two callers who send the same chat store it once.
  async function store(reservation: Reservation): Promise<Output<"observe">> {
    const reader = await read(context, space);
    // A retry is lined up with the session as its first try found it, and so comes to the same steps.
    const firstTry = await firstUseOf(reader, options.idempotencyKey);
    const then = firstTry ? reader.at({ ...reader.snapshot, revision: firstTry - 1 }) : reader;
    const earlier = firstTry ? undefined : recent.session;
    const turns = await screenAnswers(chat.turns, context.secrets, () => turnsBehind(then, chat, earlier));
    const hasWithdrawn = await then.hasWithdrawn();
    const left = hasWithdrawn ? await withoutErased(then, { ...chat, turns }) : { ...chat, turns };
    const forgotten = hasWithdrawn ? await forgottenLike(then, session, draftsOf(left)) : [];
    const secrets = left.turns.some((turn) => turn.redacted && hasWords(turn)) ? context.secrets : undefined;
    const stored = await storedTurns(then, session, windowFor(left), secrets, earlier);
    context.recentChats.set(space, session, {
      messages: withoutSecrets(known, chat.turns, turns),
      session: stored.whole,
    });
    const verdicts = await judge(then, left, stored, forgotten, secrets);
    const basis = { revision: reader.revision, subjects: new Set([label.session(session), label.erasure]) };
    const { outcomes, revision } = await context.submit(
      space,
      { steps: stepsOf(verdicts), sequel: sequelOf(verdicts, reader.snapshot.at), options, basis },
      reservation,
    );

    const results = verdicts.flatMap(({ redacted, step, known }): Written | [] => {
      if (step) return written(outcomes.shift() as Outcome, redacted);
      if (!known) return [];
      const { standing, revision, recordedAt } = known;
      return written({ type: "confirmed", id: standing.id, version: standing.version, revision, recordedAt }, redacted);
    });
    return { results, revision, skipped: left.skipped + verdicts.length - results.length };
  }
  return whileReserved(context, space, { mayHoldLock: true }, store);
}

function hasWords({ value }: Turn): boolean {
  return value.text !== undefined;
}

function draftsOf({ turns }: Chat): Draft[] {
  return turns.filter(hasWords).map(({ value }) => value);
}

/** The stored turns that a chat may go on from, and those that its first messages' ids name, however long ago. */
async function turnsBehind(reader: Reader, chat: Chat, earlier?: WholeSession): Promise<StoredTurn[]> {
  const stored = await storedTurns(reader, chat.session, windowFor(chat), undefined, earlier);
  const first = draftsOf(chat).slice(0, QUESTION_TURNS);
  const named = await turnsWithIds(
    reader,
    first.map((draft) => saidIn(draft)),
    stored,
  );
  return stored.isPartial ? [...named.values(), ...stored.turns] : stored.turns;
}

/** Whether a chat has the words of a turn that was erased or forgotten. */
async function mayBeWithdrawn(reader: Reader, chat: Chat): Promise<boolean> {
  if (!(await reader.hasWithdrawn())) return false;
  const drafts = draftsOf(chat);
  return (
    (await erasedTurns(reader, chat, drafts)).includes(true) ||
    (await forgottenLike(reader, chat.session, drafts)).length > 0
  );
}

async function withoutErased(reader: Reader, chat: Chat): Promise<Chat> {
  const isErased = await erasedTurns(reader, chat, draftsOf(chat));
  const spoken = chat.turns.filter(hasWords);
  const erased = new Set(spoken.filter((_, index) => isErased[index]));
  const answersErased: Chat["answersErased"] = new Map();
  for (const { asking, reply } of exchangesOf(spoken, ({ value }) => value.role)) {
    const gone = asking.filter((turn) => erased.has(turn)).map(({ value }) => value);
    const answered = { erased: gone, isShared: gone.length < asking.length };
    if (gone.length > 0) for (const turn of reply) answersErased.set(turn, answered);
  }
  const turns = chat.turns.filter((turn) => !erased.has(turn));
  return { ...chat, turns, answersErased, skipped: chat.skipped + erased.size };
}

/** What may be stored of a turn, which may answer erased ones. */
function withoutEchoes(turn: Turn, { answersErased }: Chat, stored: StoredTurn[]): Draft | undefined {
  const answered = answersErased?.get(turn);
  if (!answered) return turn.value;
  const copies = stored.flatMap(({ version: { content } }) => (content.replaces ? content : []));
  const erased = answered.erased.map((it) => erasedTurnOf(it, copies));
  return withoutRepetitions(turn.value, erased, answered.isShared);
}

/** Forgets what new replies repeat of the forgotten turns that they answer. */
function sequelOf(verdicts: Verdict[], now: string): Command["sequel"] {
  const drafts = verdicts.flatMap(({ step }) => (step?.type === "remember" ? step.draft : []));
  const ids = new Map(drafts.map((draft) => [draft, newId(now)]));
  const draftOf = ({ step }: Verdict): Draft | undefined => (step?.type === "remember" ? step.draft : undefined);
  const roleOf = (it: Verdict): string | undefined => (draftOf(it) ?? it.known?.content)?.role;
  const steps = exchangesOf(verdicts, roleOf).flatMap(({ asking, reply }) => {
    const turns = reply.flatMap((it) => draftOf(it) ?? []).map((draft) => ({ id: ids.get(draft), content: draft }));
    return turns.length > 0
      ? stepsHolding(
          asking.flatMap(({ known }) => known ?? []),
          turns as NewTurn[],
        )
      : [];
  });
  return steps.length > 0 ? { ids: [...ids.values()], steps } : undefined;
}

/** How many of a session's first turns and of its last can bear on a list. */
function windowFor(chat: Chat): Window {
  const list = draftsOf(chat).map(({ role }) => ({ answers: isAnswerRole(role) }));
  return isShortExchange(list)
    ? { first: 0, last: list.length + RECENT }
    : { first: list.length, last: 2 * list.length + SLACK };
}

/** A verdict for each turn that has words, by the session as a reader has it. */
async function judge(
  reader: Reader,
  chat: Chat,
  stored: StoredTurns,
  forgotten: Version[],
  secrets?: Secrets,
): Promise<Verdict[]> {
  const spoken = chat.turns.filter(hasWords);
  // A reply to an erased turn is compared, and stored, without what it repeats of that.
  const drafts = spoken.map((turn) => withoutEchoes(turn, chat, stored.turns));
  const list = spoken.map(({ value }, index) => saidIn(drafts[index] ?? value, value.validFrom));
  const byId = await turnsWithIds(reader, list, stored, secrets);
  const comparable = restoreCuts(list, stored.turns);
  const places = lineUp({ ...chat, turns: list }, comparable);
  const linedUp = list.map(({ identity, words }, index) => {
    // Without the turn that it answers, a reply has too little beside it to be lined up.
    const isOrphan = chat.answersErased?.has(spoken[index] as Turn);
    const same = isOrphan ? comparable.findLast((turn) => turn.words === words) : undefined;
    return byId.get(identity) ?? comparable[places[index] ?? -1] ?? same;
  });
  const likes = forgotten.length > 0 ? await asFirstSaid(reader, forgotten, secrets) : [];
  const matches = withForgotten({ ...chat, turns: list }, linedUp, likes, comparable);
  const erased = await erasedGaps(reader, chat.session, matches);

  const repliesAnew = spoken.some(({ value }, index) => !matches[index] && isAssistantRole(value.role));
  const earlier = repliesAnew && stored.isPartial ? await untrustedIn(reader, chat.session, RECENT) : [];
  const heard: Heard[] = [...earlier, ...stored.heard];
  const verdicts: Verdict[] = [];
  for (const { value: draft, redacted } of chat.turns) {
    const index = verdicts.length;
    const [match, storable] = [matches[index], drafts[index]];
    if (draft.text === undefined) heard.push(draft);
    else if (match && (match.words === list[index]?.words || match.version.standing.forgotten)) {
      verdicts.push({ redacted, known: match.version });
      heard.push(match.version.content);
    } else if (storable && !erased.has(index)) {
      await yieldIfDue();
      const before = [...heard.slice(0, -RECENT).filter(isUntrusted).slice(-RECENT), ...heard.slice(-RECENT)];
      const turn = turnToStore(storable, before, match?.version);
      verdicts.push({ redacted, step: { type: "remember", draft: turn } });
      heard.push(turn);
    } else verdicts.push({});
  }
  return verdicts;
}

/** `earlier` is what the same message said before it was edited or finished. */
function turnToStore(draft: Draft, before: Heard[], earlier: Version | undefined): Draft {
  const isTainted = !draft.source?.trust && passesOnUntrusted(draft, before);
  const turn: Draft = isTainted ? { ...draft, source: { ...draft.source, trust: "untrusted" } } : draft;
  const replaces = earlier && (!isUntrusted(turn) || isUntrusted(earlier.content));
  return replaces ? { ...turn, supersedes: [earlier.standing.id] } : turn;
}

function stepsOf(verdicts: Verdict[]): Step[] {
  const steps = verdicts.flatMap(({ step }) => step ?? []);
  if (steps.length > limits.batch) {
    const found = `has ${steps.length} new turns, more than the limit of ${limits.batch}`;
    throw new AnnalistError("too_large", `messages: ${found}; send the first part of the chat first`);
  }
  const last = verdicts.findLast(({ known }) => known)?.known;
  return steps.length === 0 && last ? [{ type: "confirm", id: last.standing.id }] : steps;
}
