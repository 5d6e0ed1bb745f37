import { createCipheriv, createDecipheriv, hash } from "node:crypto";
import { AnnalistError, type ClearEvent, compact, limits, parentOf } from "@annalist/core";
import type { Directory, DirectoryEntry } from "../ports/index.ts";
import { digestOf } from "./hashes.ts";
import { random } from "./random.ts";

// Outside the directory, whatever a caller has named is stored only keyed or encrypted with its space's secret.
// So dropping that one secret takes every name away at once, and every hash of the log still holds.

/** RFC 5649. It needs no nonce, so a name has one encrypted form. */
const CIPHER = "id-aes256-wrap-pad";
const IV = Buffer.from("a65959a6", "hex");
const SECRET_BYTES = 32;
/** 96 bits, so that no two of a space's labels are alike by chance. */
const LABEL_LENGTH = 16;
/** These labels hold nothing but ids, and must still find their events once the secret is gone. */
const NAMELESS = /^(?:(?:cleared|erasure|loss|traces)$|(?:erased|usage|trace):)/;

const PSEUDONYM = /(?:^|:)erased-[0-9a-f]{16}$/;

type Names = { actor?: string; session?: string };

/** A space as the kernel has it, for the length of one operation. In a message it stands for its name. */
export class Stream {
  readonly id: string;
  readonly name: string;
  readonly isErased: boolean;
  /** Whether it began in format 1, which stored a space under its name. */
  readonly isStoredByName: boolean;
  #secret?: string;
  #isNew = false;
  #isOffered = false;
  #isRightlyNamed?: boolean;
  readonly #directory?: Directory;
  readonly #opened = new Map<string, string | undefined>();

  constructor({ id, name, secret, erased }: DirectoryEntry, directory?: Directory) {
    this.id = id;
    this.name = name;
    this.isErased = erased === true;
    this.isStoredByName = isName(id);
    this.#secret = secret;
    this.#directory = directory;
  }

  /** For a name that no space has. It reads as empty, and nothing is stored of it until `register`. */
  static draft(name: string, directory: Directory): Stream {
    const secret = newSecret();
    return Stream.unregistered({ id: idOf(secret, name), name, secret }, directory);
  }

  /** For checking events without their names, as they are stored. */
  static unnamed(id: string): Stream {
    return new Stream({ id, name: id, erased: true });
  }

  static unregistered(entry: DirectoryEntry, directory: Directory): Stream {
    const stream = new Stream(entry, directory);
    stream.#isNew = true;
    return stream;
  }

  get isNew(): boolean {
    return this.#isNew;
  }

  /** Whether the directory may have it by now, even if `register` failed. */
  get isOffered(): boolean {
    return this.#isOffered;
  }

  get secret(): string | undefined {
    return this.#secret;
  }

  /** Whether the name is the one that the id was made for. The log's hashes cover the id, and through it the name. */
  get isRightlyNamed(): boolean {
    const { id, name } = this;
    this.#isRightlyNamed ??= this.isErased
      ? name === id || isPseudonym(name, id)
      : id === (isName(id) ? name : idOf(this.#secret, name));
    return this.#isRightlyNamed;
  }

  toString(): string {
    return this.name;
  }

  /** Enters a new stream in the directory, which must come before its first event. */
  async register(): Promise<void> {
    if (!this.#isNew) return;
    const { id, name, secret, isErased } = this;
    if (!isErased && !this.isStoredByName && PSEUDONYM.test(name)) {
      throw new AnnalistError("invalid", `space: ${name} has the form that is kept for erased spaces`);
    }
    try {
      await this.#directory?.add([compact({ id, name, secret, erased: isErased || undefined })]);
      if (!(await this.#entry())) throw new NameMoved(this, "was created by another writer");
      this.#isNew = false;
    } finally {
      this.#isOffered = true;
    }
  }

  /** Gives a space of format 1 its secret, before its first event of format 2. Another process may be quicker. */
  async secure(secret?: string): Promise<void> {
    if (this.#secret || this.isErased) return;
    await this.#directory?.secure(this.id, secret ?? newSecret());
    await this.learnSecret();
  }

  /** For when another process may have secured the space since it was looked up. */
  async learnSecret(): Promise<void> {
    if (this.#secret || this.isErased) return;
    const entry = await this.#entry();
    if (entry?.erased) throw new NameMoved(this);
    this.#secret = entry?.secret;
  }

  /** A label as read models store it. Its length may change with their versions, so nothing else keeps one. */
  hashLabel(label: string): string {
    return this.keyedHash(label).slice(0, LABEL_LENGTH);
  }

  /** Traces keep these for good. Those of a space of format 1 may be older than its secret. */
  keyedHash(label: string): string {
    const key = this.isStoredByName || NAMELESS.test(label) ? this.id : (this.#secret ?? this.id);
    return hash("sha256", `${key}\n${label}`, "base64url");
  }

  /** As a new event has it, and then as events of format 1 may have it. */
  hashIdempotencyKey(key: string): string[] {
    const keys = [this.#secret ?? [], this.isStoredByName ? this.id : []].flat();
    return keys.map((it) => digestOf([it, key]));
  }

  /** With no secret there is no safe way to keep a name, so it gives nothing. */
  encrypt(text: string): string | undefined {
    if (!this.#secret) return undefined;
    const cipher = createCipheriv(CIPHER, Buffer.from(this.#secret, "hex"), IV);
    return Buffer.concat([cipher.update(text), cipher.final()]).toString("base64url");
  }

  /** Gives nothing unless it was encrypted with the secret that is at hand. */
  decrypt(encrypted: string): string | undefined {
    if (!this.#secret || this.#opened.has(encrypted)) return this.#opened.get(encrypted);
    try {
      const decipher = createDecipheriv(CIPHER, Buffer.from(this.#secret, "hex"), IV);
      this.#opened.set(encrypted, `${Buffer.concat([decipher.update(encrypted, "base64url"), decipher.final()])}`);
    } catch {
      this.#opened.set(encrypted, undefined);
    }
    return this.#opened.get(encrypted);
  }

  sealNames({ actor, session }: Names): string | undefined {
    return (actor ?? session) && this.encrypt(JSON.stringify({ actor, session }));
  }

  openNames(names: string | undefined): Names | undefined {
    const json = names && this.decrypt(names);
    if (!json) return undefined;
    const { actor, session } = JSON.parse(json);
    return compact({ actor, session });
  }

  /** A stored event as callers see it. `storedFormOf` undoes that. */
  show(stored: ClearEvent): ClearEvent {
    const stream = this.id === this.name ? undefined : { space: this.name, stream: this.id };
    return Object.assign({}, stored, stream, this.openNames(stored.names));
  }

  async #entry(): Promise<DirectoryEntry | undefined> {
    return (await this.#directory?.withIds([this.id]))?.[0];
  }
}

/** A name has stopped standing for the stream that it was looked up as. What has not yet written can start again. */
export class NameMoved extends AnnalistError {
  constructor(space: Stream, how = "was erased") {
    super("conflict", `${space} ${how} while this ran`);
  }
}

/** An event's clear part as it is hashed and stored. */
export function storedFormOf({ stream, ...clear }: ClearEvent): ClearEvent {
  if (stream !== undefined) clear.space = stream;
  if (clear.names === undefined) return clear;
  const { actor, session, ...rest } = clear as ClearEvent & Names;
  return rest as ClearEvent;
}

/** What an erased space is called, under a prefix or under none. */
export function pseudonymOf(id: string, prefix = ""): string {
  const name = `${prefix && `${prefix}:`}erased-${digestOf(id).slice(0, 16)}`;
  return name.length > limits.nameLength ? pseudonymOf(id, parentOf(prefix)) : name;
}

export function isPseudonym(name: string, id: string): boolean {
  return name === pseudonymOf(id, parentOf(name));
}

/** The entry of a stream that the directory lacks. Unless it is stored by name, its name is as good as erased. */
export function entryOfUnlisted(id: string): DirectoryEntry {
  return isName(id) ? { id, name: id } : { id, name: pseudonymOf(id), erased: true };
}

/** An id that may be shown where names may not. A space that is stored by name has none. */
export function opaqueIdOf(id: string): string | undefined {
  return isName(id) ? undefined : id;
}

/** It starts with a colon, as no name can. */
function idOf(secret: string | undefined, name: string): string {
  return `:${digestOf({ name, secret }).slice(0, 32)}`;
}

function isName(id: string): boolean {
  return !id.startsWith(":");
}

function newSecret(): string {
  return random(SECRET_BYTES).toString("hex");
}
