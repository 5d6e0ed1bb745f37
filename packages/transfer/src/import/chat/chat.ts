import {
  AnnalistError,
  addToGroup,
  clip,
  compact,
  footprintOf,
  isAnswerRole,
  limits,
  quote,
  unlessEmpty,
} from "@annalist/core";
import { ambiguous, type DateOrder, orderOf, plain, readDate, settled } from "../dates.ts";
import { formerLangchain } from "../formats/langchain.ts";
import { ImportContext } from "../import-context.ts";
import { plainOwnerWithin } from "../owner-fields.ts";
import { rowItem } from "../rows.ts";
import { digest, type SourceItem } from "../source-item.ts";
import { type ChatName, type Message, memberIn, messageIn, messageOfUser, othersIn } from "./fields.ts";
import { areSpeakers } from "./users.ts";
import { decoded, wordsIn } from "./wording.ts";

/** How many bytes of messages wait to be put in order, and for a date that shows whether the day or the month is first. */
const MOST_WAITING_BYTES = 64 * 2 ** 20;
/** How many records show whether their users are speakers or owners. */
const TELLING = 200;
/** Slack has a file for each day, and other products give every chat's file one name. Their folder names the chat. */
const PLAIN_NAME = /^(_?chat|messages?(_\d+)?|result|export|data|\d{4}-\d\d-\d\d)?$/i;
/** A count of seconds, or a time that ends in its zone. */
const ZONED = /^\d{9}|(Z|UTC|GMT|:\d\d(\.\d+)? ?[+-]\d\d(:?\d\d)?)( \d{4})?$/;
/** Speakers that are the two sides of a chat with an assistant. */
const SIDES = /^(user|human|assistant|ai)$/i;

type Around = Pick<SourceItem, "user" | "owner" | "exclusion"> & { chat?: ChatName };

interface Waiting {
  message: Message;
  place: string;
  around: Around;
  record?: object;
  /** The turn with no speaker that 9fdb9eb made of it. */
  misread?: SourceItem;
}

/** A record that is a message if its user is a speaker, and else a row. */
type Undecided = Waiting & { asRow(): Iterable<SourceItem> };

type Dated = Waiting & { text: string; at?: string };

/** Makes turns of a file's messages, whichever product wrote them: each with its speaker and its time, oldest first. */
export class Chat {
  hasMessages = false;
  readonly #context: ImportContext;
  /** Follows the file as 9fdb9eb did, and reports to nobody. */
  readonly #formerContext: ImportContext;
  readonly #format: string;
  /** How often each message has come, since "ok" may be sent twice in a minute. */
  readonly #seen = new Map<string, number>();
  #waiting: Waiting[] = [];
  #waitingBytes = 0;
  #undecided: Undecided[] = [];
  #usersSpeak?: boolean;
  #order?: DateOrder;
  #unnamed?: string;

  /** `format` is that of the messages which are no known product's. */
  constructor(context: ImportContext, format: string) {
    this.#context = context;
    this.#formerContext = new ImportContext(context.name, context.options);
    this.#format = format;
    this.#order = context.options.dateOrder;
  }

  /**
   * Takes a record, and returns the items that are ready. It returns `undefined` if the record is no part of a chat.
   * If that shows only later, the record is read `asRow` then.
   */
  read(record: object, around: Around, asRow: Undecided["asRow"]): Iterable<SourceItem> | undefined {
    const message = messageIn(record, this.hasMessages);
    if (message) return this.add(message, around, record);
    const ofUser = this.#usersSpeak !== false && messageOfUser(record);
    if (ofUser && this.#usersSpeak) return this.add(ofUser, around, record);
    if (ofUser) {
      this.#context.accounted++;
      const count = this.#undecided.push({ message: ofUser, place: this.#context.place, around, record, asRow });
      return count < TELLING ? [] : this.#decide();
    }
    const member = /users\.json$/.test(this.#context.name) && memberIn(record);
    if (!member) return undefined;
    this.#context.report.people.add(member.id, member.name);
    this.#context.accounted++;
    return [];
  }

  add(message: Message, around: Around = {}, record?: object): Iterable<SourceItem> {
    const context = this.#context;
    const { place } = context;
    this.hasMessages = true;
    context.accounted++;
    context.recognise(message.product ?? this.#format);
    // A product exports only so many messages, or so many days.
    if (message.product) context.covers = "period";
    if (!context.options.dateOrder) this.#order = settled(this.#order, orderOf(message.time), place);
    const [misread] = (message.product === "messenger" && formerLangchain.read(record, this.#formerContext)) || [];
    this.#waiting.push({ message, place, around, record, misread });
    this.#waitingBytes += footprintOf(record ?? message);
    return this.#waitingBytes > MOST_WAITING_BYTES ? this.end() : [];
  }

  *#decide(): Generator<SourceItem> {
    const undecided = this.#undecided.splice(0);
    if (!undecided[0]) return;
    this.#usersSpeak = areSpeakers(
      undecided.map(({ message }) => message),
      undecided[0].place,
    );
    for (const { message, place, around, record, asRow } of undecided) {
      this.#context.place = place;
      yield* this.#usersSpeak ? this.add(message, around, record) : asRow();
    }
  }

  /** The items of the records that wait. */
  *end(): Generator<SourceItem> {
    yield* this.#decide();
    const chats = new Map<string | undefined, Dated[]>();
    for (const waiting of this.#waiting.splice(0)) {
      const { message, around } = waiting;
      for (const it of this.#dated(waiting))
        addToGroup(chats, message.chat ?? around.chat?.id ?? around.chat?.title, it);
    }
    this.#waitingBytes = 0;
    for (const messages of chats.values()) for (const it of oldestFirst(messages)) yield* this.#turnOf(it);
  }

  #dated(waiting: Waiting): Dated[] {
    const context = this.#context;
    const { message, place } = waiting;
    const { time, product, speaker, speakerId, isNotice } = message;
    context.place = place;
    if (speaker && speakerId) context.report.people.add(speakerId, decoded(speaker, product));
    const text = isNotice ? "" : wordsIn(message, context.report.people);
    if (time === undefined) return [{ ...waiting, text }];
    const isAmbiguous = !this.#order && orderOf(time) === "either";
    const at = isAmbiguous ? undefined : readDate(time, this.#order, context.options.timeZone ?? context.zone);
    // What stands in a deleted message's place shows that the file covers its time.
    if (at) context.cover(Date.parse(at));
    if (text === "") return [{ ...waiting, text }];
    if (isAmbiguous) throw ambiguous(time.split(" ")[0] ?? time, place);
    if (!at) throw new AnnalistError("invalid", `${place}: it looks like a chat, but ${quote(time)} is not a time`);
    if (!context.options.timeZone && !ZONED.test(time)) {
      context.warn(
        `The chat's times have no zone, and were read in ${context.zone}. For another, set timeZone (--time-zone).`,
      );
    }
    return [{ ...waiting, text, at }];
  }

  *#turnOf({ message, place, around, record, misread, text, at }: Dated): Generator<SourceItem> {
    const context = this.#context;
    const { product, speakerId } = message;
    context.place = place;
    const options = { ...context.options, dateOrder: this.#order };
    const former = misread ?? (record && rowItem(record, options, this.#format === "csv"));
    const earlier = former && { ...former, user: former.user ?? around.user };
    if (text === "") {
      context.skip(message.isNotice ? "a notice of the chat's product" : "a message with no text, such as a picture");
      if (earlier) yield { ...earlier, exclusion: "misread" };
      return;
    }

    const name =
      context.report.people.nameOf(speakerId ?? "") ?? decoded(message.speaker, product) ?? speakerId ?? "Unknown";
    const speaker = clip(name.replace(/\p{Cc}/gu, " "), limits.nameLength);
    const title = decoded(around.chat?.title, product);
    const named = message.chat ?? around.chat?.id ?? title ?? this.#nameOfFile();
    this.#unnamed ??= `imported-${digest(speaker, text, message.time).slice(0, 8)}`;
    const others = record ? othersIn(record, message) : {};
    // A product's other fields are its own affair. Those of a table mean what they do in any row.
    const { memory: row, exclusion } =
      (!product && rowItem({ ...others, text }, context.options, this.#format === "csv")) || {};
    if (product) context.skipUnread(others, {});
    const role = row?.role && plain(row.role).toLowerCase();
    const metadata = unlessEmpty(compact({ title, ...row?.metadata }));
    const owner = product && product !== "sms" ? undefined : plainOwnerWithin(others);
    const session = named ?? this.#unnamed;
    const item: SourceItem = {
      memory: { ...row, kind: "episodic", text, speaker, role, session, validFrom: at, metadata },
      id: this.#idOf(message, named, text, at),
      user: around.user,
      owner: owner === undefined || owner === speakerId ? around.owner : owner,
      exclusion: exclusion ?? around.exclusion,
      earlier,
      ...(!SIDES.test(role ?? speaker) && { asksNothing: true }),
    };
    yield* isAnswerRole(role ?? speaker) ? context.spoken(item) : [item];
  }

  /** A message that has an id or an exact time is known by those, so an edit replaces it. Any other is known by its words. */
  #idOf(
    { id = "", speakerId, speaker, time = "" }: Message,
    chat: string | undefined,
    text: string,
    at?: string,
  ): string {
    if (id.length >= 16) return id;
    const isExact = at !== undefined && (/^\d{10}(\.\d|\d)/.test(time) || (id !== "" && speakerId !== undefined));
    const identity = digest(speakerId ?? speaker, isExact ? [chat, id, time] : [text, at?.slice(0, 19)]);
    const repeat = this.#seen.get(identity) ?? 0;
    this.#seen.set(identity, repeat + 1);
    return digest(identity, repeat);
  }

  #nameOfFile(): string | undefined {
    const { name, path = name } = this.#context;
    const [file = "", folder] = path
      .split("/")
      .reverse()
      .map((it) => it.replace(/(\.(txt|md|[ct]sv|jsonl?|log|zip|gz|age))+$/i, ""));
    if (!PLAIN_NAME.test(file)) return file;
    return /^\d/.test(file) || path.endsWith(`.zip/${name}`) || name.includes("/") ? folder : undefined;
  }
}

/** Some products list the newest first. Messages of one minute keep their order. */
function oldestFirst(messages: Dated[]): Dated[] {
  const timeOf = ({ at }: Dated): number => Date.parse(at ?? "");
  const dated = messages.filter(({ at }) => at);
  const steps = dated.slice(1).map((it, index) => Math.sign(timeOf(it) - timeOf(dated[index] as Dated)));
  const isReversed = steps.reduce((sum, step) => sum + step, 0) < 0;
  const inOrder = (isReversed ? dated.toReversed() : dated).sort((a, b) => timeOf(a) - timeOf(b));
  return [...inOrder, ...messages.filter(({ at }) => !at)];
}
