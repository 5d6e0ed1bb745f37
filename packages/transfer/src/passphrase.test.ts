import { Decrypter, Encrypter } from "age-encryption";
import { expect, test } from "vitest";
import { passphraseIdentity, passphraseRecipient } from "./passphrase.ts";

const PASSPHRASE = "pass phrase é";

test("the age library decrypts what we encrypt", async () => {
  const [encrypter, decrypter] = [new Encrypter(), new Decrypter()];
  encrypter.addRecipient(passphraseRecipient(PASSPHRASE));
  decrypter.addPassphrase(PASSPHRASE);
  expect(await decrypter.decrypt(await encrypter.encrypt("tea"), "text")).toBe("tea");
});

test("we decrypt what the age library encrypts, with that passphrase alone", async () => {
  const encrypter = new Encrypter();
  encrypter.setScryptWorkFactor(10);
  encrypter.setPassphrase(PASSPHRASE);
  const file = await encrypter.encrypt("tea");
  const decrypt = (passphrase) => {
    const decrypter = new Decrypter();
    decrypter.addIdentity(passphraseIdentity(passphrase));
    return decrypter.decrypt(file, "text");
  };
  expect(await decrypt(PASSPHRASE)).toBe("tea");
  await expect(decrypt("another")).rejects.toThrow("no identity matched");
});
