import { AnnalistError } from "./errors.ts";

// An attestation is a signed note (c2sp.org/signed-note) that lists each space's head.
// docs/contributing/format.md describes it.

const TITLE = "annalist attestation 1";
const KEY_NAME = "annalist";
/** In a signed note, the byte that stands for Ed25519. */
const ED25519 = 0x01;
const KEY_ID_BYTES = 4;

const HEAD_LINE = /^([1-9]\d{0,14}) ([0-9a-f]{64}) ([^\n]+)$/;
const SIGNATURE_LINE = new RegExp(`(?<=^— ${KEY_NAME} )[A-Za-z0-9+/]{91}=$`, "gm");

export interface AttestedHead {
  space: string;
  revision: number;
  hash: string;
}

type Bytes = Uint8Array<ArrayBuffer>;

export async function signAttestation(heads: AttestedHead[], privateKey: string): Promise<string> {
  const key = await importKey(privateKey, "PRIVATE", "key");
  const text = `${TITLE}\n${heads.map(({ space, revision, hash }) => `${revision} ${hash} ${space}\n`).join("")}`;
  const signature = new Uint8Array(await crypto.subtle.sign("Ed25519", key, utf8(text)));
  return `${text}\n— ${KEY_NAME} ${btoa(String.fromCharCode(...(await idOf(key)), ...signature))}\n`;
}

/** The heads that an attestation lists, once its signature has been checked. There are none if neither is given. */
export async function attestedHeads(given: { attestation?: string; publicKey?: string }): Promise<AttestedHead[]> {
  if (given.attestation === undefined && given.publicKey === undefined) return [];
  if (given.attestation === undefined || given.publicKey === undefined) {
    throw new AnnalistError("invalid", "give both an attestation and the public key of its signer");
  }
  const key = await importKey(given.publicKey, "PUBLIC", "publicKey");
  const { heads, text, signatures } = readAttestation(given.attestation);
  if (!(await isSigned(text, signatures, key))) {
    throw new AnnalistError(
      "corrupt",
      "the attestation was changed, or was not signed with this public key's secret key",
    );
  }
  return heads;
}

/** The parts of an attestation. Nothing here checks its signature. */
export function readAttestation(attestation: string): { heads: AttestedHead[]; text: string; signatures: string[] } {
  // An editor may have added a byte order mark, or changed the line ends. No space's name holds either.
  const note = attestation.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
  const end = note.indexOf("\n\n") + 1;
  const [title, ...lines] = note.slice(0, end).split("\n").slice(0, -1);
  const heads = lines.map((line) => line.match(HEAD_LINE));
  if (title !== TITLE || !heads.every((head) => head !== null)) {
    throw new AnnalistError("invalid", `attestation: must be a whole note that starts with "${TITLE}"`);
  }
  return {
    heads: heads.map(([, revision, hash = "", space = ""]) => ({ space, revision: Number(revision), hash })),
    text: note.slice(0, end),
    signatures: note.slice(end).match(SIGNATURE_LINE) ?? [],
  };
}

async function isSigned(text: string, signatures: string[], key: CryptoKey): Promise<boolean> {
  const id = (await idOf(key)).join();
  const own = signatures.map(fromBase64).find((signature) => signature.subarray(0, KEY_ID_BYTES).join() === id);
  return own !== undefined && crypto.subtle.verify("Ed25519", key, own.subarray(KEY_ID_BYTES), utf8(text));
}

async function importKey(pem: string, kind: "PRIVATE" | "PUBLIC", field: string): Promise<CryptoKey> {
  const [format, usage] = kind === "PRIVATE" ? (["pkcs8", "sign"] as const) : (["spki", "verify"] as const);
  const body = pem.match(new RegExp(`-----BEGIN ${kind} KEY-----([^-]+)`))?.[1] ?? "";
  try {
    return await crypto.subtle.importKey(format, fromBase64(body), "Ed25519", true, [usage]);
  } catch (cause) {
    const how = kind === "PRIVATE" ? "openssl genpkey -algorithm ed25519" : "openssl pkey -pubout";
    const wanted = `an Ed25519 ${kind.toLowerCase()} key in PEM with no passphrase, as \`${how}\` writes`;
    throw new AnnalistError("invalid", `${field}: must be ${wanted}`, { cause });
  }
}

/** What names a key in a signature: the start of a hash of its name, its algorithm and its public half. */
async function idOf(key: CryptoKey): Promise<Bytes> {
  const { x = "" } = await crypto.subtle.exportKey("jwk", key);
  const publicHalf = fromBase64(x.replaceAll("-", "+").replaceAll("_", "/"));
  const named = Uint8Array.of(...utf8(`${KEY_NAME}\n`), ED25519, ...publicHalf);
  return new Uint8Array(await crypto.subtle.digest("SHA-256", named), 0, KEY_ID_BYTES);
}

function utf8(text: string): Bytes {
  return new TextEncoder().encode(text);
}

function fromBase64(text: string): Bytes {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}
