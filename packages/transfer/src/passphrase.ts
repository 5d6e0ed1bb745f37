import { createCipheriv, createDecipheriv, randomBytes, type ScryptOptions, scrypt } from "node:crypto";
import { promisify } from "node:util";
import { type Identity, type Recipient, Stanza } from "age-encryption";

// The scrypt recipient of age (age-encryption.org/v1). The library's own derives its key on the event loop, for seconds.

const LABEL = Buffer.from("age-encryption.org/v1/scrypt");
const SALT_BYTES = 16;
const WORK_FACTOR = 18;
const MOST_WORK = 20;
const CIPHER = "chacha20-poly1305";
const NONCE = Buffer.alloc(12);
const TAG = { authTagLength: 16 };
const FILE_KEY_BYTES = 16;

function keyOf(passphrase: string, salt: Buffer, work: number): Promise<Buffer> {
  const options = { N: 2 ** work, r: 8, p: 1, maxmem: 2 ** (work + 11) + 2 ** 20 };
  return promisify<string, Buffer, number, ScryptOptions, Buffer>(scrypt)(
    passphrase,
    Buffer.concat([LABEL, salt]),
    32,
    options,
  );
}

export function passphraseRecipient(passphrase: string): Recipient {
  return {
    async wrapFileKey(fileKey) {
      const salt = randomBytes(SALT_BYTES);
      const cipher = createCipheriv(CIPHER, await keyOf(passphrase, salt, WORK_FACTOR), NONCE, TAG);
      const body = Buffer.concat([cipher.update(fileKey), cipher.final(), cipher.getAuthTag()]);
      return [new Stanza(["scrypt", salt.toString("base64").replaceAll("=", ""), String(WORK_FACTOR)], body)];
    },
  };
}

export function passphraseIdentity(passphrase: string): Identity {
  return {
    async unwrapFileKey(stanzas) {
      const { args, body } = stanzas.find(({ args }) => args[0] === "scrypt") ?? {};
      if (!args || !body) return null;
      const [, salt = "", work] = args.join(" ").match(/^scrypt ([A-Za-z\d+/]{22}) ([1-9]\d*)$/) ?? [];
      if (!work || stanzas.length > 1 || body.length !== FILE_KEY_BYTES + TAG.authTagLength) {
        throw new Error("invalid scrypt stanza");
      }
      if (Number(work) > MOST_WORK) throw new Error("scrypt work factor is too high");
      const key = await keyOf(passphrase, Buffer.from(salt, "base64"), Number(work));
      const decipher = createDecipheriv(CIPHER, key, NONCE, TAG).setAuthTag(body.subarray(FILE_KEY_BYTES));
      try {
        return Buffer.concat([decipher.update(body.subarray(0, FILE_KEY_BYTES)), decipher.final()]);
      } catch {
        // It is another passphrase.
        return null;
      }
    },
  };
}
