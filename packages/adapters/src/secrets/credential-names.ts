import { anyOf, wordsOf } from "./scan.ts";

/** What a name says of its value. A `token` is a name that other things have too, so its value must look random. */
export type Credential = "password" | "passphrase" | "PIN" | "card security code" | "key" | "token";

const FOREIGN =
  "passwort|kennwort|wachtwoord|contraseña|senha|mot de passe|lösenord|hasło|пароль|密码|密碼|パスワード|비밀번호";

/** The last word of any credential's name, and what may trail it. Finding these first keeps the scan quick. */
export const NAME_END = new RegExp(
  `(?:(?:recovery|seed) phrase|mnemonic|pin (?:number|code)|pass(?:word|wd|phrase|code)?|pwd?|psk|secret|token|key|credentials?|auth|pin|code|cv[vc]2?|${FOREIGN})` +
    "(?:[_-]?(?:prod|production|staging|dev|live|base|value|confirmation|\\d))?(?![a-z])",
  "gi",
);

const ending = (list: string): RegExp =>
  new RegExp(`(?:^|[^a-z])${anyOf(list)}(?: ?(?:prod|production|staging|dev|live|base|value|confirmation|\\d))?$`);
const NOT_SECRET =
  ending(`(?:page|paging|pagination|next|prev|previous|continuation|cursor|sync|resume|delta|change|cancel|cancellation|idempotency|request|lock|lease|fencing|task|csrf|xsrf|device|push|design|pad|eos|bos|unk|sep|cls|mask|stop|start|end).?token
  (?:has|is|show|hide|require|requires|forgot|hashed|encrypted|no).(?:password|secret|token|pin)
  (?:led|gpio|button|sensor|input|output|map).pin`);
const NAMES: [Credential, RegExp][] = [
  ["passphrase", ending("pass.?phrase (?:recovery|seed).phrase mnemonic")],
  [
    "password",
    ending(
      `[a-z]*pass(?:word|wd) pass.?code pwd pw psk (?:db|database|mysql|pg|redis|smtp|mail|email|ftp|ssh|admin|root|user|wifi|store|key).?pass .*(?:${FOREIGN.replaceAll(" ", ".")})`,
    ),
  ],
  ["card security code", ending("cv[vc] security.code")],
  ["PIN", ending("pin pin.?code pin.number (?:door|gate|alarm|safe|garage|lock|lockbox|unlock|keypad).code")],
  [
    "key",
    ending(`(?:api|secret|access|private|auth|signing|encryption|master|account|subscription|license|app|admin|service|role|shared|hmac).?key
      (?:api|access|refresh|auth|bearer|bot|session|oauth|personal|admin).?token
      (?:client|app|api|jwt|session|webhook|signing|consumer|auth|shared|cookie|totp|nextauth).?secret`),
  ],
  ["token", ending("token secret credentials? auth pass")],
];
/** A variable such as `STRIPE_KEY`. In lower case, most keys are those of maps and caches. */
const KEY_VARIABLE =
  /(?<!PUBLIC|PUB|PUBLISHABLE|SITE|CACHE|IDEMPOTENCY|PARTITION|SORT|PRIMARY|STORAGE|OBJECT|GPG)_KEY$/;

/** The credential that a name ends in. `words` is the name as `wordsOf` gives it. */
export function credentialNamed(name: string, words: string): Credential | undefined {
  if (NOT_SECRET.test(words)) return undefined;
  if (/[A-Z\d]_PASS$/.test(name) || /\b(?:user|username|login)\W.*\bpass$/.test(words)) return "password";
  if (/[A-Z\d]_(?:SECRET|TOKEN)$/.test(name)) return "key";
  return NAMES.find(([, pattern]) => pattern.test(words))?.[0] ?? (KEY_VARIABLE.test(name) ? "token" : undefined);
}

export function credentialOfField(name: string): Credential | undefined {
  const end = name.slice(-40);
  return end.search(NAME_END) < 0 ? undefined : credentialNamed(end, wordsOf(end));
}
