import { isPlainObject, kind } from "@annalist/core";
import { plain } from "../dates.ts";
import { spellingOf } from "../field-schemas.ts";

// What chat products call the parts of a message. A name is spelt without case or punctuation, and a nested field's
// follows its parent's, as in a spreadsheet: `author.name` is `authorname`. In each list the best name comes first.

const MESSAGE = {
  text: "text content message body msg messagetext messagebody messagecontent contentbody bodycontent",
  speaker: `forwardedfrom speaker speakername sendername senderfullname senderdisplayname sender userprofilerealname
    authornickname authorglobalname authordisplayname authorname authorusername author fromuserdisplayname fromname
    fromfirstname from creatorname botprofilename uname uusername nickname nick`,
  speakerId: "senderid fromid fromuserid authorid creatoremail",
  time: `timestampms dateunixtime ts originserverts originalarrivaltime timestamp datetime sentat createdat
    createddatetime createddate messagedate date created time at validfrom`,
  /** Where the time of day has a column of its own. */
  clock: "time",
  id: "clientmsgid messageid eventid id",
  chat: "session sessionid conversationid conversation chatid chatname chatsession chat channelname channel channelid roomid room threadid",
};
/** Elsewhere these name the owner of a memory. */
const SLACK = { speaker: "userprofilerealname username botprofilename", speakerId: "user userid commentuser botid" };
const CHAT = { id: "threadpath channelid id", title: "title threadname channelname name displayname" };
const MEMBER = { id: "id", name: "realname profilerealname profiledisplayname name" };

const ANY = /./;
const SLACK_TIME = /^\d{10}(\.\d+)?$/;
/** A product is known by the fields that only it has together. */
const PRODUCTS: [product: string, signs: Record<string, RegExp>][] = [
  ["slack", { ts: SLACK_TIME, type: /^message$/ }],
  ["slack", { ts: SLACK_TIME, user: /^[UW][A-Z\d]+$/ }],
  ["telegram", { dateunixtime: ANY }],
  ["telegram", { type: /^message$/, fromid: ANY }],
  ["telegram", { type: /^service$/, actorid: ANY }],
  ["messenger", { timestampms: ANY, sendername: ANY }],
  ["discord", { authorid: /^\d{17,20}$/ }],
];
/** The values by which a record is the product's own notice, such as that someone has joined. */
const NOTICES: [field: string, value: RegExp][] = [
  [
    "subtype",
    /^(channel|group)_|^(bot_(add|remove|enable|disable)|(un)?pinned_item|tombstone|reminder_add|huddle_thread)$/,
  ],
  [
    "type",
    /^(service|call|(un)?subscribe|recipient(add|remove)|channel\w+(change|message)|guildmemberjoin|threadcreated)$/i,
  ],
  ["isunsent", /^true$/i],
];
/** A row that has one of these says what it is, and is no message. */
const OF_A_MEMORY = ["memory", "fact", "key", "relation", "predicate"];
/** These repeat the text, or say nothing that was said. */
const DECORATION =
  /^(blocks|textentities|(user|bot)profile|reactions|mentions|root|author|from|sender|creator|actor|inlineemojis|dates?)$/;
const AROUND_MESSAGES =
  /^(participants|guild|channel|title|name|threadname|displayname|about|personalinformation|magicwords|joinablemode|image)$/;
const NESTING = 3;

/** One message, as it is written. */
export interface Message {
  /** A string, or a list of strings and of objects that have a `text`. */
  text?: unknown;
  speaker?: string;
  speakerId?: string;
  time?: string;
  id?: string;
  chat?: string;
  product?: string;
  isNotice?: boolean;
  /** The spellings of the fields that these were read from. */
  used?: string[];
}

export interface ChatName {
  id?: string;
  title?: string;
}

type Fields = Map<string, unknown>;

const lists = new Map<string, string[]>();

/** The best of some names that has a value. */
function nameAmong(names: string, fields: Fields): string {
  if (!lists.has(names)) lists.set(names, names.split(/\s+/));
  return lists.get(names)?.find((name) => fields.has(name)) ?? "";
}

function textAmong(names: string, fields: Fields): string | undefined {
  const value = fields.get(nameAmong(names, fields));
  return value === undefined || Array.isArray(value) ? undefined : String(value).trim();
}

function flattened(record: object, fields: Fields = new Map(), prefix = "", depth = 1): Fields {
  for (const [name, value] of Object.entries(record)) {
    const spelling = prefix + spellingOf(name);
    if (!isPlainObject(value)) {
      if (spelling !== "" && value !== null && value !== undefined && value !== "") fields.set(spelling, value);
    } else if (depth < NESTING) flattened(value, fields, spelling, depth + 1);
  }
  return fields;
}

/** The message that a record is, if it has a speaker and a time. With no time, it takes a field that can only be a speaker. */
export function messageIn(record: object): Message | undefined {
  const fields = flattened(record);
  const has = (name: string, value: RegExp): boolean => fields.has(name) && value.test(plain(fields.get(name)));
  const [product] =
    PRODUCTS.find(([, signs]) => Object.entries(signs).every(([name, value]) => has(name, value))) ?? [];
  const names = product === "slack" ? { ...MESSAGE, ...SLACK } : MESSAGE;
  const used = Object.values(names).map((it) => nameAmong(it, fields));
  const [speaker, speakerId, day, clock, id, chat] = (
    ["speaker", "speakerId", "time", "clock", "id", "chat"] as const
  ).map((part) => textAmong(names[part], fields));
  const isNotice = (speaker ?? speakerId) === undefined || NOTICES.some(([name, value]) => has(name, value));
  const hasText = fields.has(nameAmong(names.text, fields));

  // In a table of periods, `from` is a date.
  const isPerson = (speaker ?? speakerId) !== undefined && !/^\d+([-/.])\d+\1\d+/.test(speaker ?? "");
  const isSaid = day !== undefined || used.some((name) => /^(speaker|sender)/.test(name));
  const isMemory =
    OF_A_MEMORY.some((name) => fields.has(name)) || kind.exclude(["episodic"]).safeParse(fields.get("kind")).success;
  if (product ? !day : !isPerson || !isSaid || !hasText || isMemory) return undefined;
  const time = clock && /^\d\d?[:.]\d\d/.test(clock) && !/:|^\d{9}/.test(day ?? "") ? `${day} ${clock}` : day;
  // Whoever forwards a message did not say it.
  const isOwn = !used.includes("forwardedfrom");
  const text = fields.get(nameAmong(names.text, fields));
  return { text, speaker, speakerId: isOwn ? speakerId : undefined, time, id, chat, product, isNotice, used };
}

/** Whether a table with these columns could hold messages. */
export function namesMessages(columns: string[]): boolean {
  return messageIn(Object.fromEntries(columns.map((name) => [name, "x"]))) !== undefined;
}

export function chatNamedIn(cells: [string, unknown][]): string | undefined {
  return textAmong(MESSAGE.chat.replace(/ channel\w*/g, ""), flattened(Object.fromEntries(cells)));
}

/** What the record around a list of messages calls their chat. */
export function chatNameIn(wrapper: object): ChatName | undefined {
  const fields = flattened(wrapper);
  const [id, title] = [textAmong(CHAT.id, fields), textAmong(CHAT.title, fields)];
  return (id ?? title) === undefined ? undefined : { id, title };
}

/** An entry in Slack's list of members. */
export function memberIn(record: object): { id: string; name: string } | undefined {
  const fields = flattened(record);
  const [id = "", name] = [textAmong(MEMBER.id, fields), textAmong(MEMBER.name, fields)];
  return name && /^[UW][A-Z\d]+$/.test(id) && !nameAmong(MESSAGE.text, fields) ? { id, name } : undefined;
}

export function describesChat(field: string): boolean {
  return AROUND_MESSAGES.test(spellingOf(field));
}

/** A record's fields that are no part of its message. */
export function othersIn(record: object, { used = [] }: Message): Record<string, unknown> {
  const isRead = (name: string): boolean => DECORATION.test(name) || used.some((it) => name && it.startsWith(name));
  return Object.fromEntries(Object.entries(record).filter(([name]) => !isRead(spellingOf(name))));
}
