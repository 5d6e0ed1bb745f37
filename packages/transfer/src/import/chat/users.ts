import { AnnalistError } from "@annalist/core";
import { readDate } from "../dates.ts";
import { isCalledMessage, type Message } from "./fields.ts";

// A record with a time, a text and a `user` is a line of a chat in one file, and one user's memory in another.

/** How soon an answer comes in a chat. */
const ANSWER_MS = 10 * 60_000;

/** Whether the users of some records talk to each other. It takes two signs, and with only one it is not guessed. */
export function areSpeakers(messages: Message[], place: string): boolean {
  const changes = messages
    .slice(1)
    .map((it, index) => [messages[index] as Message, it] as const)
    .filter(([a, b]) => a.speaker !== b.speaker);
  // Users who each have chats of their own talk to a program.
  const isApart = ([a, b]: readonly [Message, Message]): boolean =>
    a.chat !== undefined && (a.chat !== b.chat || isOwnSession(a));
  if (changes.every(isApart)) return false;
  const isNamed = messages.some(isCalledMessage);
  const sharesChat = messages.some(({ chat }) => chat !== undefined);
  const gaps = changes.map(([a, b]) => Math.abs(timeOf(a) - timeOf(b)));
  const isPrompt = 2 * gaps.filter((gap) => gap <= ANSWER_MS).length >= gaps.length && gaps.some((gap) => gap >= 1_000);
  // A program that stores several users' memories also writes them soon after each other, but a user at a time.
  const users = new Set(messages.map(({ speaker }) => speaker)).size;
  const isUserByUser = changes.length < users && messages.length >= 2 * users;
  // A bot's log has its users' ids, and they too may write at the same time.
  const hasIds = messages.some(({ speakerId }) => speakerId !== undefined);
  const takeTurns = isPrompt && (sharesChat || (isNamed ? !hasIds : !isUserByUser));
  const signs = [isNamed, sharesChat, takeTurns].filter(Boolean).length;
  if (signs !== 1) return signs > 1;
  const help = "rename the user's field to speaker if they talk to each other, or to owner to give each a space";
  throw new AnnalistError("invalid", `${place}: it may be a chat between people, or several users' memories; ${help}`);
}

/** Each user may have a session "1" of their own. */
function isOwnSession({ used = [] }: Message): boolean {
  return used.some((name) => name.startsWith("session"));
}

/** Only the gaps matter, so any zone will do, and either order of day and month. */
function timeOf({ time = "" }: Message): number {
  return Date.parse(readDate(time, "dmy", "UTC") ?? readDate(time, "mdy", "UTC") ?? "");
}
