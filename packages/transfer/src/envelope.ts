import { ReadableStream } from "node:stream/web";
import { createGunzip, createGzip } from "node:zlib";
import { AnnalistError, type Envelope, isEncrypted, type Keys, messageOf } from "@annalist/core";
import { armor, Decrypter, Encrypter } from "age-encryption";
import { Decompress } from "fzstd";
import { type Bytes, metered, type Peeked, peek, through } from "./bytes.ts";
import { passphraseIdentity, passphraseRecipient } from "./passphrase.ts";

// gzip, Zstandard (only to read), and encryption in the age format (age-encryption.org/v1).

const ARMOUR = "-----BEGIN AGE ENCRYPTED FILE";
/** Armour is text for pasting, and the library takes it whole. */
export const ARMOURED_BYTES = 64 * 2 ** 20;
export const LAYERS = 4;
/** How much of a file is looked at to tell what it is. */
export const HEAD_BYTES = 64 * 1024;

const web = (bytes: Bytes): globalThis.ReadableStream<Uint8Array> => ReadableStream.from(bytes) as never;

/** Compresses, then encrypts. The content's first bytes are made first, so that a bad request fails before any output. */
export async function* wrap(content: Bytes, { gzip, encrypt, passphrase, recipients = [] }: Envelope): Bytes {
  const encrypted = isEncrypted({ passphrase, recipients });
  if (encrypt && !encrypted) throw new AnnalistError("invalid", "encrypt: needs a passphrase or recipients");
  const encrypter = new Encrypter();
  if (passphrase !== undefined) encrypter.addRecipient(passphraseRecipient(passphrase));
  addKeys(recipients, "recipients", "public key, which starts with age1", (key) => encrypter.addRecipient(key));
  const { all } = await peek(content, 1);
  const packed = gzip ? through<Uint8Array>(all, createGzip()) : all;
  yield* encrypted ? ((await encrypter.encrypt(web(packed))) as never as Bytes) : packed;
}

/** Undoes whichever of them the bytes start with, and says how many layers that was. `count` is told what they expand to. */
export async function unwrap(
  given: Bytes,
  keys: Keys,
  count: (bytes: number) => void = () => {},
): Promise<Peeked & { layers: number }> {
  let bytes = given;
  for (let layers = 0; layers <= LAYERS; layers++) {
    const peeked = await peek(bytes, HEAD_BYTES);
    const start = peeked.head.toString("latin1", 0, 40);
    if (start.startsWith("\x1f\x8b")) {
      const expanded = guarded(through<Uint8Array>(peeked.all, createGunzip()), "gzip");
      bytes = metered(expanded, (_, added) => count(added));
    } else if (start.startsWith("\x28\xb5\x2f\xfd")) {
      bytes = metered(guarded(unzstd(peeked.all), "Zstandard"), (_, added) => count(added));
    } else if (start.startsWith("age-encryption.org/")) bytes = guarded(decrypt(peeked.all, keys), "age");
    else if (start.trimStart().startsWith(ARMOUR)) bytes = guarded(dearmour(peeked.all), "age");
    else return { ...peeked, layers };
  }
  throw new AnnalistError("too_large", `it is compressed or encrypted more than ${LAYERS} times`);
}

/** A few bytes can stand for a whole block, so it is fed in small pieces. */
async function* unzstd(bytes: Bytes): Bytes {
  const ready: Uint8Array[] = [];
  const stream = new Decompress((chunk) => ready.push(chunk));
  for await (const chunk of bytes) {
    for (let at = 0; at < chunk.length; at += 1024) {
      stream.push(chunk.subarray(at, at + 1024));
      yield* ready.splice(0);
    }
  }
  stream.push(new Uint8Array(), true);
  yield* ready;
}

async function* decrypt(bytes: Bytes, { passphrase, identities = [] }: Keys): Bytes {
  if (passphrase === undefined && identities.length === 0) {
    throw new AnnalistError("invalid", "it is encrypted; give its passphrase, or an identity");
  }
  const decrypter = new Decrypter();
  if (passphrase !== undefined) decrypter.addIdentity(passphraseIdentity(passphrase));
  addKeys(identities, "identities", "secret key, which starts with AGE-SECRET-KEY-", (key) =>
    decrypter.addIdentity(key),
  );
  yield* (await decrypter.decrypt(web(bytes)).catch((error) => {
    if (!isWrongKey(error)) throw error;
    throw new AnnalistError("invalid", "it cannot be decrypted: the passphrase or the identity is wrong");
  })) as never as Bytes;
}

function addKeys(keys: string[], field: string, form: string, add: (key: string) => void): void {
  for (const [index, key] of keys.entries()) {
    try {
      add(key);
    } catch {
      throw new AnnalistError("invalid", `${field}.${index}: must be an age ${form}`);
    }
  }
}

/** Whether a passphrase opens the age file that starts with these bytes. */
export async function isPassphraseOf(head: Uint8Array, passphrase: string): Promise<boolean> {
  const decrypter = new Decrypter();
  decrypter.addIdentity(passphraseIdentity(passphrase));
  return decrypter.decryptHeader(head).then(
    () => true,
    (error) => (isWrongKey(error) ? false : Promise.reject(error)),
  );
}

function isWrongKey(error: unknown): boolean {
  return messageOf(error).startsWith("no identity matched");
}

async function* dearmour(bytes: Bytes): Bytes {
  const { head } = await peek(bytes, ARMOURED_BYTES + 1);
  if (head.length > ARMOURED_BYTES) {
    throw new AnnalistError(
      "too_large",
      `an armoured age file is limited to ${ARMOURED_BYTES} bytes; use the binary form`,
    );
  }
  yield armor.decode(head.toString());
}

/** Turns a library's complaint about a stream into `corrupt`. */
export async function* guarded<T>(items: AsyncIterable<T>, format: string): AsyncGenerator<T> {
  try {
    yield* items;
  } catch (cause) {
    throw damaged(format, cause);
  }
}

export function damaged(format: string, cause: unknown): AnnalistError {
  if (cause instanceof AnnalistError) return cause;
  return new AnnalistError("corrupt", `the ${format} data is damaged or cut off: ${messageOf(cause).slice(0, 200)}`, {
    cause,
  });
}
