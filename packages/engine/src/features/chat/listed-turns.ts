import {
  type Draft,
  isAnswerRole,
  mayGiveSecret,
  type Request,
  type Screened,
  type Secrets,
  screen,
  turnsOf,
} from "@annalist/core";
import { yieldIfDue } from "../../kernel/index.ts";
import { identityOf } from "./stored-turns.ts";

// The turns that a list of messages comes to, before anything is known of its session.

type Message = Request<"observe">["messages"][number];

/** A tool's result that has no words has no text. It is not stored, and counts only for the trust of the reply. */
export interface Turn extends Screened<Draft> {
  /** Whether it holds a secret if it was asked for one. */
  mayGiveSecret?: boolean;
}

export interface ListedTurns {
  turns: Turn[];
  /** How many messages gave no turn to store. */
  skipped: number;
  hasBlanks: boolean;
}

interface Parsed {
  turns: Turn[];
  /** For a message with an id: what it has in common with a repeat of itself. */
  listing?: string;
}

/** What some messages of one session came to, by their JSON. None of them had a secret taken out. */
export type KnownMessages = Map<string, Parsed>;

/** It uses up what is known from an `earlier` list, and gives what is `known` for the next. */
export async function listedTurns(
  messages: Message[],
  session: string,
  secrets: Secrets | undefined,
  earlier?: KnownMessages,
): Promise<ListedTurns & { known: KnownMessages }> {
  const chat = { turns: [] as Turn[], skipped: 0, hasBlanks: false, known: new Map<string, Parsed>() };
  // One id may be on several messages in a row, each with a part of the reply.
  const partsBefore = new Map<string, number>();
  const seen = new Set<string | undefined>();

  function identified(id: string, { value, ...found }: Turn): Turn {
    const whole = JSON.stringify([id, value.role]);
    const part = partsBefore.get(whole) ?? 0;
    partsBefore.set(whole, part + 1);
    const source = Object.assign({}, value.source, { fingerprint: identityOf(session, id, value.role, part) });
    return { value: { ...value, source }, ...found };
  }

  for (const message of messages) {
    const json = JSON.stringify(message);
    let parsed = earlier?.get(json);
    // Two messages that are alike must not share a turn.
    if (parsed) earlier?.delete(json);
    else {
      await yieldIfDue();
      parsed = parse(message, session, secrets);
    }
    const { turns, listing } = parsed;
    if (!turns.some(({ redacted }) => redacted)) chat.known.set(json, parsed);

    const { id, role } = message;
    const isRepeat = seen.has(listing);
    if (listing) seen.add(listing);
    const isBlank = !turns.some(({ value }) => value.text);
    if (isBlank || isRepeat) chat.skipped++;
    if (isBlank && isAnswerRole(role)) chat.hasBlanks = true;
    for (const turn of isRepeat ? [] : turns) chat.turns.push(id ? identified(id, turn) : turn);
  }
  return chat;
}

/** What is known of a list, less the messages that lost a secret when its `turns` were `screened` again. */
export function withoutSecrets(known: KnownMessages, turns: Turn[], screened: Turn[]): KnownMessages {
  const given = new Set(turns.filter((turn, index) => turn !== screened[index]).map(({ value }) => value.text));
  if (given.size === 0) return known;
  return new Map([...known].filter(([, parsed]) => !parsed.turns.some(({ value }) => given.has(value.text))));
}

function parse(message: Message, session: string, secrets: Secrets | undefined): Parsed {
  const drafts = turnsOf(message, session);
  const listing = message.id && JSON.stringify([message.id, drafts]);
  const turns = drafts.map((draft): Turn => {
    const { value, redacted } = screen(secrets, draft, "redact");
    return { value, redacted, mayGiveSecret: mayGiveSecret(secrets, value) };
  });
  return { turns, listing };
}
