import { isPlainObject, kind } from "@annalist/core";
import { plain } from "../dates.ts";
import { CREATION_NAMES, spellingOf } from "../field-schemas.ts";
import { checkExact, plainOwnerWithin } from "../owner-fields.ts";
import { namesAnswer } from "./exchanges.ts";

// What chat products call the parts of a message. A name is spelt without case or punctuation, and a nested field's
// follows its parent's, as in a spreadsheet: `author.name` is `authorname`. In each list the best name comes first.

const MESSAGE = {
  text: "text content contents message body msg messagetext messagebody messagecontent contentbody bodycontent htmlbody",
  speaker: `forwardedfrom speaker speakername sendername senderfullname senderdisplayname sender userprofilerealname
    authornickname authorglobalname authordisplayname authorname authorusername author fromuserdisplayname fromname
    fromapplicationdisplayname fromfirstname from sentby creatorname botprofilename uname uusername nickname nick`,
  speakerId: "senderid fromid fromuserid authorid creatoremail",
  time: `timestampms dateunixtime ts originserverts originalarrivaltime timestamp datetime sentat createdat
    createddatetime createddate messagedate date created time at validfrom ${CREATION_NAMES.join(" ")}`,
  /** Where the time of day has a column of its own. */
  clock: "time",
  id: "clientmsgid messageid eventid id",
  chat: `session sessionid conversationid conversation chatid chatname chatsession chat channelname channel channelid
    roomid room threadid ticketid parentticketid ticketnumber`,
};
/** Where a product differs. Elsewhere Slack's names are those of a memory's owner. */
const OF_PRODUCT: Record<string, Partial<typeof MESSAGE>> = {
  slack: { speaker: "userprofilerealname username botprofilename", speakerId: "user userid commentuser botid" },
  skype: { speaker: "displayname imdisplayname", speakerId: "from" },
  // A phone names the other party, whoever spoke.
  sms: { speaker: "sender displayname address number", chat: "address number" },
  signal: { speaker: `${MESSAGE.speaker} source`, speakerId: "sourceserviceid sourceuuid" },
};
/** These are a speaker only beside a text that is called a message. */
const BY_NAME = { speaker: "name displayname person contact who" };
/** These may be a speaker or an owner, which only the whole file can tell. */
const BY_USER = { speaker: "userdisplayname username user", speakerId: "userid" };
const CALLED_MESSAGE = /^(message|msg)/;
const CHAT = { id: "threadpath channelid id", title: "title threadname channelname name displayname" };
const MEMBER = { id: "id", name: "realname profilerealname profiledisplayname nickname globalname name username" };

const ANY = /./;
const PHONE = /^\+?[\d ()-]{5,20}$/;
const SLACK_TIME = /^\d{10}(\.\d+)?$/;
/** A product is known by the fields that only it has together. */
const PRODUCTS: [product: string, signs: Record<string, RegExp>][] = [
  ["slack", { ts: SLACK_TIME, type: /^message$/i }],
  ["slack", { ts: SLACK_TIME, user: /^[UW][A-Z\d]+$/ }],
  ["telegram", { dateunixtime: ANY }],
  ["telegram", { type: /^message$/i, fromid: ANY }],
  ["telegram", { type: /^service$/i, actorid: ANY }],
  ["messenger", { timestampms: ANY, sendername: ANY }],
  ["discord", { authorid: /^\d{17,20}$/ }],
  // The package of a user's own data, which has only what they wrote.
  ["discord", { id: /^\d{17,20}$/, timestamp: ANY, contents: ANY }],
  ["teams", { messagetype: ANY, bodycontenttype: ANY }],
  // Teams for home, and its own clients, kept Skype's form.
  ["skype", { messagetype: ANY, originalarrivaltime: ANY }],
  ["signal", { conversationid: ANY, sentat: /^\d{13}$/, type: /^(incoming|outgoing)$/, timestamp: ANY }],
  ["sms", { address: PHONE, body: ANY }],
  ["sms", { address: ANY, body: ANY, type: /^([12]|inbox|sent)$/i }],
  ["sms", { number: PHONE, body: ANY, type: /^(inbox|sent)$/i }],
];
/** The values by which a record is the product's own notice, such as that someone has joined. */
const NOTICES: [field: string, value: RegExp, product?: string][] = [
  [
    "subtype",
    /^(channel|group)_|^message_(changed|deleted)$|^(bot_(add|remove|enable|disable)|(un)?pinned_item|tombstone|reminder_add|huddle_thread)$/,
  ],
  [
    "type",
    /^(service|call|(un)?subscribe|recipient(add|remove)|channel\w+(change|message)|guildmemberjoin|threadcreated)$/i,
  ],
  ["isunsent", /^true$/i],
  // The rest are a message, a reply, and the answers to commands.
  ["type", /^(?!(0|19|20|23)$)\d+$/, "discord"],
  ["messagetype", /^(?!message$)/i, "teams"],
  ["messagetype", /^(?!(text|richtext(\/html)?)$)/i, "skype"],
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
  isHtml?: boolean;
  /** The people whom it mentions by their ids. */
  mentions?: Person[];
  /** The spellings of the fields that these were read from. */
  used?: string[];
}

export interface Person {
  id: string;
  name: string;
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

/** The fields that have a value. The names of the others are added to `blanks`. */
function flattened(record: object, blanks?: Fields, fields: Fields = new Map(), prefix = "", depth = 1): Fields {
  for (const [name, value] of Object.entries(record)) {
    const spelling = prefix + spellingOf(name);
    if (!isPlainObject(value)) {
      if (spelling !== "") ((value ?? "") === "" ? blanks : fields)?.set(spelling, value);
    } else if (depth < NESTING) flattened(value, blanks, fields, spelling, depth + 1);
  }
  return fields;
}

/**
 * The message that a record is, if it has a speaker and a time. With no time, it takes a field that can only be a speaker.
 * Within a chat, a record is a message even if its speaker or its text is blank.
 */
export function messageIn(record: object, isInChat = false): Message | undefined {
  const message = read(record, {}, isInChat);
  if (message) return message;
  const named = read(record, BY_NAME, false);
  return named && isCalledMessage(named) && plainOwnerWithin(record) === undefined ? named : undefined;
}

/** The message that a record would be, if its user were a speaker and not its owner. */
export function messageOfUser(record: object): Message | undefined {
  const isWithBot = Object.keys(record).some((name) => spellingOf(name) === "role" || namesAnswer(name));
  const message = isWithBot ? undefined : read(record, BY_USER, false);
  return message?.speaker ? message : undefined;
}

export function isCalledMessage({ used = [] }: Message): boolean {
  return CALLED_MESSAGE.test(used[0] ?? "");
}

function read(record: object, otherNames: Partial<typeof MESSAGE>, isInChat: boolean): Message | undefined {
  const blanks: Fields = new Map();
  const fields = flattened(record, blanks);
  const has = (name: string, value: RegExp): boolean => fields.has(name) && value.test(plain(fields.get(name)));
  const [product] =
    PRODUCTS.find(([, signs]) => Object.entries(signs).every(([name, value]) => has(name, value))) ?? [];
  const names = { ...MESSAGE, ...otherNames, ...OF_PRODUCT[product ?? ""] };
  const used = Object.values(names).map((it) => nameAmong(it, fields));
  const [named, speakerId, day, clock, id, chat] = (
    ["speaker", "speakerId", "time", "clock", "id", "chat"] as const
  ).map((part) => textAmong(names[part], fields));
  // A phone's own messages have no sender.
  const isOutgoing =
    ["type", "direction"].some((name) => has(name, /^(outgoing|sent)$/i)) || (product === "discord" && !speakerId);
  const own = isOutgoing && (product || nameAmong(names.speaker, blanks)) ? "Me" : undefined;
  // Android numbers its boxes, and all after the inbox hold what the user wrote.
  const speaker = product === "sms" && (isOutgoing || has("type", /^[2-6]$/)) ? "Me" : (named ?? own);
  const text = fields.get(nameAmong(names.text, fields));

  // In a table of periods, `from` is a date.
  const isPerson = (speaker ?? speakerId) !== undefined && !/^\d+([-/.])\d+\1\d+/.test(speaker ?? "");
  const mayBeChat = otherNames === BY_USER && (chat !== undefined || isCalledMessage({ used }));
  const isSaid = day !== undefined || mayBeChat || used.some((name) => /^(speaker|sender)/.test(name));
  const blank = nameAmong(names.speaker, blanks);
  const hasSpeaker = isPerson || (isInChat ? blank !== "" : blank.startsWith("sender"));
  const hasText = text !== undefined || nameAmong(names.text, blanks) !== "";
  const isMemory =
    OF_A_MEMORY.some((name) => fields.has(name)) || kind.exclude(["episodic"]).safeParse(fields.get("kind")).success;
  if (product ? !day : !hasSpeaker || !isSaid || !hasText || isMemory) return undefined;
  checkExact(fields.get(nameAmong(named ? names.speaker : names.speakerId, fields)), "a speaker's");
  return {
    text,
    speaker,
    // Whoever forwards a message did not say it.
    speakerId: used.includes("forwardedfrom") ? undefined : speakerId,
    time: clock && /^\d\d?[:.]\d\d/.test(clock) && !/:|^\d{9}/.test(day ?? "") ? `${day} ${clock}` : day,
    id,
    chat,
    product,
    isNotice:
      (product !== undefined && !isPerson) ||
      NOTICES.some(([name, value, only = product]) => only === product && has(name, value)),
    isHtml: used[0] === "htmlbody" || has("bodycontenttype", /^html$/i) || has("messagetype", /^richtext/i),
    mentions: product === "discord" ? [fields.get("mentions")].flat().flatMap((it) => personIn(it) ?? []) : undefined,
    used,
  };
}

/** Whether a table with these columns could hold messages. */
export function namesMessages(columns: string[]): boolean {
  // It passes for a name, a text, a time and a Discord id.
  const cell = "1".repeat(18);
  return messageIn(Object.fromEntries(columns.map((name) => [name, cell]))) !== undefined;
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
export function memberIn(record: object): Person | undefined {
  const person = personIn(record);
  return person && /^[UW][A-Z\d]+$/.test(person.id) ? person : undefined;
}

function personIn(record: unknown): Person | undefined {
  const fields = flattened(Object(record));
  const [id, name] = [textAmong(MEMBER.id, fields), textAmong(MEMBER.name, fields)];
  return id && name && !nameAmong(MESSAGE.text, fields) ? { id, name } : undefined;
}

export function describesChat(field: string): boolean {
  return AROUND_MESSAGES.test(spellingOf(field));
}

/** A record's fields that are no part of its message. */
export function othersIn(record: object, { used = [] }: Message): Record<string, unknown> {
  const isRead = (name: string): boolean => DECORATION.test(name) || used.some((it) => name && it.startsWith(name));
  return Object.fromEntries(Object.entries(record).filter(([name]) => !isRead(spellingOf(name))));
}
