import {
  AnnalistError,
  compact,
  footprintOf,
  fraction,
  type ImportRequest,
  isPlainObject,
  kind,
  type MemoryInput,
  quote,
  tryJson,
  unlessEmpty,
} from "@annalist/core";
import { z } from "zod";
import { namesExchange, turnsOfExchange } from "./chat/exchanges.ts";
import { chatNamedIn } from "./chat/fields.ts";
import { ambiguous, type DateOrder, orderOf, plain, readDate, settled } from "./dates.ts";
import { exclusionOf } from "./exclusion.ts";
import { spellingOf } from "./field-schemas.ts";
import { datedByMetadata } from "./format.ts";
import { ImportContext } from "./import-context.ts";
import { identityWithin, ownerWithin } from "./owner-fields.ts";
import { digest, type Exclusion, type SourceItem } from "./source-item.ts";

// Plain rows of memories, from CSV, Avro or JSON. A column that means nothing here is kept in the metadata.

const NAMES = {
  text: "text memory content fact note notes message body",
  validFrom: "validfrom validat date createdat created timestamp time datetime at",
  validTo: "validto validuntil until invalidat",
  expiresAt: "expiresat expires expiry expirationdate",
  user: "user userid username owner",
  session: "session sessionid conversation conversationid",
  tags: "tags tag categories category",
  kind: "kind type",
};
const OWN =
  "id space key value relation subject predicate object speaker role metadata importance confidence pinned source trust";
/** What a snapshot says of a memory's place in its own log, and of the words that it has lost. */
const LOCAL = "version revision recordedat status supersededby derivedfrom model vector forgottenpassages".split(" ");
const DATES = ["validFrom", "validTo", "expiresAt"] as const;
const TOTAL =
  /^((grand|sub)[ -]?)?(totals?|sum|summe|gesamt(summe)?|totale|totaal|total (general|général|geral)|suma|summa|razem|итого|всего|合計|合计|总计|합계) ?:?$/i;
/** How many rows, and how many bytes of them, may wait for a date that shows whether the day or the month is first. */
const MOST_WAITING = 10_000;
const MOST_WAITING_BYTES = 32 * 2 ** 20;

/** For each spelling of a column, its field and how well it fits. */
const FIELDS = new Map(
  [...Object.entries(NAMES), ...OWN.split(" ").map((name) => [name, name] as const)].flatMap(([field, names]) =>
    names.split(" ").map((name, rank) => [name, { field, rank }] as const),
  ),
);

/** Whether these columns could hold memories. */
export function namesText(columns: string[]): boolean {
  return namesMemory(columns) || namesExchange(columns);
}

function namesMemory(columns: string[]): boolean {
  const fields = columns.map((column) => FIELDS.get(spellingOf(column))?.field);
  return [["text"], ["key", "value"], ["relation"], ["subject", "predicate", "object"]].some((needs) =>
    needs.every((it) => fields.includes(it)),
  );
}

/** How well these columns pass for a header: by how many are known, and then by how plainly. */
export function fitOf(columns: string[]): number {
  return columns.reduce((sum, column) => sum + Math.max(0, 1 - (FIELDS.get(spellingOf(column))?.rank ?? 100) / 100), 0);
}

/** Whose a record is, if it says. */
export function ownerIn(record: object | undefined): string | undefined {
  const found = Object.entries(record ?? {}).find(([name]) => FIELDS.get(spellingOf(name))?.field === "user")?.[1];
  return typeof found === "string" || typeof found === "number" ? String(found) : undefined;
}

export function isSnapshotRow(columns: string[]): boolean {
  const spellings = columns.map(spellingOf);
  return ["id", "space", "revision", "recordedat"].every((name) => spellings.includes(name));
}

interface Row {
  fields: Record<string, unknown>;
  others: [string, unknown][];
  own: boolean;
  exclusion?: Exclusion;
  owner?: string;
  /** Whether `value` is JSON in text. */
  flat: boolean;
  place: string;
}

/** Takes a file's rows in order. After a date that reads both ways they wait, until another date settles it. */
export class Rows {
  readonly #context: ImportContext;
  readonly #sessions = new Map<string | null | undefined, string>();
  readonly #identities = new Map<string, (string | undefined)[]>();
  #order?: DateOrder;
  #waiting: Row[] = [];
  #waitingBytes = 0;

  constructor(context: ImportContext) {
    this.#context = context;
    this.#order = context.options.dateOrder;
  }

  /** `around` is what the records around the row say of it. */
  *add(
    cells: [string, unknown][],
    flat: boolean,
    around: Pick<Row, "exclusion" | "owner"> = {},
  ): Generator<SourceItem> {
    const columns = cells.map(([column]) => column);
    if (!namesMemory(columns) && namesExchange(columns)) {
      for (const turn of turnsOfExchange(cells)) yield* this.add(turn, flat, around);
      return;
    }
    const row = {
      ...sort(cells, flat, this.#context.place),
      ...around,
      exclusion: exclusionOf(cells) ?? around.exclusion,
    };
    this.#context.accounted++;
    const orders = DATES.map((name) => orderOf(row.fields[name]));
    if (!this.#context.options.dateOrder)
      for (const order of orders) this.#order = settled(this.#order, order, row.place);
    this.#waiting.push(row);
    if (this.#order || (this.#waiting.length === 1 && !orders.includes("either"))) {
      for (const row of this.#waiting.splice(0)) yield* this.#itemOf(row);
      return;
    }
    this.#waitingBytes += footprintOf(row);
    if (this.#waiting.length > MOST_WAITING || this.#waitingBytes > MOST_WAITING_BYTES) this.end();
  }

  end(): void {
    const [row] = this.#waiting;
    if (!row) return;
    const date = DATES.map((name) => plain(row.fields[name])).find((it) => orderOf(it) === "either") ?? "";
    throw ambiguous(date, row.place);
  }

  #itemOf({ fields, others, own, exclusion, flat, place, ...row }: Row): SourceItem[] {
    const context = this.#context;
    context.place = place;
    if (own && exclusion) return context.skip("it had been forgotten");
    const { id, space, user, subject, predicate, object, source, trust, metadata, ...rest } = fields;
    const about = { ...Object.fromEntries(others), key: rest.key, user, metadata: fromJson(metadata) };
    const owner = ownerWithin(about) ?? row.owner;
    if (owner !== undefined && !own) this.#checkIdentity(typeof user === "string" ? user : owner, about);
    if ((typeof user === "object" && !owner) || typeof space === "object")
      return context.refuse("its user or space is not a name");
    const memory: Record<string, unknown> = rest;
    for (const name of DATES) {
      const given = rest[name];
      if (typeof given !== "string" && typeof given !== "number") continue;
      try {
        memory[name] = readDate(given, this.#order, context.options.timeZone);
      } catch (error) {
        throw new AnnalistError("invalid", `${place}: ${(error as Error).message}`);
      }
      if (!memory[name]) return context.refuse(`${name}: is not a date`);
    }

    const extra = Object.fromEntries(others);
    for (const [column, value] of others) {
      if (!Array.isArray(value) || !value.some((it) => isPlainObject(it) && namesText(Object.keys(it)))) continue;
      context.warn(
        `The records in the field ${quote(column)} were kept in the metadata, and are not memories of their own.`,
      );
    }
    const named = kind.safeParse(plain(rest.kind).toLowerCase()).data;
    if (!named && rest.kind !== undefined) extra.kind = rest.kind;
    // Only an id that could not be a row's number is trusted to mean the same memory in another file.
    const unique = typeof id === "string" && id.length >= 16 ? id : undefined;
    if (!unique && id !== undefined) extra.id = id;
    const related = subject !== undefined && predicate !== undefined && object !== undefined;
    if (!related) Object.assign(extra, compact({ subject, predicate, object }));
    const given = fromJson(metadata);
    if (!isPlainObject(given) && given !== undefined) extra.metadata = given;
    for (const name of ["text", "key", "session", "speaker", "role"]) {
      if (typeof rest[name] === "number") memory[name] = String(rest[name]);
    }

    for (const name of ["importance", "confidence"]) {
      const cell = rest[name];
      const number = fraction.safeParse(fractionIn(rest[name])).data;
      if (cell !== undefined && number === undefined) {
        extra[name] = cell;
        context.warn(`Where ${name} is not a number from 0 to 1, it was kept in the metadata.`);
      }
      memory[name] = number;
    }
    Object.assign(memory, {
      kind: named ?? (!own && rest.role !== undefined && rest.key === undefined ? "episodic" : undefined),
      value: flat ? fromJson(rest.value) : rest.value,
      relation: related ? { subject, predicate, object } : fromJson(rest.relation),
      tags: tagsIn(rest.tags),
      pinned: booleanIn(rest.pinned),
      metadata: isPlainObject(given) ? { ...extra, ...given } : unlessEmpty(extra),
      source: isPlainObject(source)
        ? source
        : { reference: source, trust: typeof trust === "string" ? trust.trim().toLowerCase() : trust },
    });
    const textOf = (it: unknown): string | undefined => (it === undefined ? it : String(it).trim());
    const whose = { user: typeof user === "object" ? undefined : textOf(user), owner, space: textOf(space) };
    const item = { memory: memory as MemoryInput, id: unique, ...whose, exclusion };
    if (own) return [item];
    if (isEncodedMessage(rest.text))
      return context.refuse("a row whose text is a whole message as JSON; give its role and its text a column each");
    if (isTotal(rest.text, others)) {
      context.skip("a row of totals");
      return [{ ...item, exclusion: "misread" }];
    }
    return memory.kind === "episodic"
      ? context.spoken(item).map((it) => datedByMetadata(withPlainRole(this.#inSession(it, others))))
      : [datedByMetadata(item)];
  }

  #checkIdentity(owner: string, record: object): void {
    const known = this.#identities.get(owner) ?? [];
    const given = identityWithin(record).map((it, index) => it ?? known[index]);
    if (given.some((it, index) => (known[index] ?? it) !== it)) {
      const found = `${quote(owner)} has another user id or tenant than above, and so may be two people`;
      throw new AnnalistError(
        "invalid",
        `${this.#context.place}: ${found}; name them apart, or import each into a space of their own`,
      );
    }
    this.#identities.set(owner, given);
  }

  /** A turn that names no session is in the chat that another column names, or else with its user's other turns. */
  #inSession(item: SourceItem, others: Row["others"]): SourceItem {
    const { memory, id, user, owner, space, exclusion } = item;
    if (memory.session !== undefined || memory.role === undefined) return item;
    const whose = user ?? owner ?? space;
    const unnamed =
      this.#sessions.get(whose) ?? `imported-${digest(memory.role, memory.text, memory.validFrom).slice(0, 8)}`;
    this.#sessions.set(whose, unnamed);
    const session = chatNamedIn(others) ?? unnamed;
    return { memory: { ...memory, session }, id, user, owner, space, exclusion, earlier: item };
  }
}

function withPlainRole(item: SourceItem): SourceItem {
  const { memory, id, user, owner, space, exclusion, earlier = item } = item;
  const role = typeof memory.role === "string" ? plain(memory.role).toLowerCase() : memory.role;
  return role === memory.role ? item : { memory: { ...memory, role }, id, user, owner, space, exclusion, earlier };
}

/** A database of chats may keep each message in one cell. */
function isEncodedMessage(text: unknown): boolean {
  const message = typeof text === "string" && text.startsWith("{") && tryJson(text);
  if (!isPlainObject(message)) return false;
  return [message, message.data, message.kwargs].some(
    (it) => isPlainObject(it) && "content" in it && (it.role ?? it.type ?? message.type) !== undefined,
  );
}

/** Whether a row only sums up the others: it is called a total, and has a number. */
function isTotal(text: unknown, others: Row["others"]): boolean {
  return TOTAL.test(plain(text)) && others.some(([, value]) => /\d/.test(plain(value)));
}

/** What one record would be as a row. Nothing is counted, and a time with no zone is taken as UTC. */
export function rowItem(record: object, options: ImportRequest, flat = false): SourceItem | undefined {
  const quiet = new ImportContext("", { ...options, timeZone: options.timeZone ?? "UTC" });
  const [item] = new Rows(quiet).add(Object.entries(record), flat);
  return item?.earlier ?? item;
}

/** Gives each field its best column. An empty cell is no value. */
function sort(cells: [string, unknown][], flat: boolean, place: string): Row {
  const own = isSnapshotRow(cells.map(([column]) => column));
  const row: Row = { fields: {}, others: [], own, flat, place };
  const ranked = cells.map(([column, value]) => ({
    column,
    value,
    spelling: spellingOf(column),
    ...FIELDS.get(spellingOf(column)),
  }));
  for (const { column, value, spelling, field } of ranked.sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0))) {
    const blank = value === null || (typeof value === "string" && value.trim() === "");
    const empty = blank && (flat || field !== "value");
    if (empty || (own && LOCAL.includes(spelling))) continue;
    if (field && !(field in row.fields)) row.fields[field] = value;
    else row.others.push([column.trim(), value]);
  }
  return row;
}

const yesOrNo = z.stringbool({ truthy: ["true", "yes", "y", "1"], falsy: ["false", "no", "n", "0"] });

function booleanIn(given: unknown): unknown {
  return typeof given === "string" ? (yesOrNo.safeParse(plain(given)).data ?? given) : given;
}

function fromJson(given: unknown): unknown {
  const parsed = typeof given === "string" ? tryJson(given) : undefined;
  return parsed === undefined ? given : parsed;
}

function tagsIn(given: unknown): unknown {
  const parsed = fromJson(given);
  if (given === undefined || typeof given === "object" || Array.isArray(parsed)) return parsed;
  return String(given)
    .split(/[,;|]/)
    .map((tag) => tag.trim())
    .filter(Boolean);
}

function fractionIn(given: unknown): unknown {
  if (typeof given !== "string") return given;
  const number = Number(plain(given).replace(",", ".").replace("%", ""));
  return given.includes("%") ? number / 100 : number;
}
