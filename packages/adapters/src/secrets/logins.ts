import type { Secret } from "@annalist/core";
import { matchesOf } from "./scan.ts";
import { isMixed, isRandom, isStandIn } from "./values.ts";

/** Where an address, a command or a header takes a credential without naming it. Each pattern captures the credential. */
const PLACES: [kind: string, pattern: RegExp, holds?: (value: string) => boolean][] = [
  [
    "password",
    /:\/\/[^\s:/@"'[]{0,100}:(?!\d{1,5}[/?])([^\s/"'`]{3,200}|[^\s@:"'`]{3,60})@[\w[<${]/dg,
    (value) => !value.includes("/") || isMixed(value),
  ],
  ["password", /\bcurl\b[^|;]{0,300}?\s(?:-u ?|--user[ =])["']?[^\s:]{1,100}:([^\s"']{3,200})/dg],
  ["password", /\b(?:mysql|mariadb)\w{0,6} [^\n|;]{0,200}?(?<= )-p["']?([^\s"'`]{3,200})/dg],
  [
    "password",
    /\b(?:(?:sshpass|docker login|mongosh|az login)(?: [^\n|;]{0,200}?)? -p|redis-cli(?: [^\n|;]{0,200}?)? -a) ?["']?([^\s"'`]{3,200})/dg,
  ],
  ["password", /\b(?:identified (?:with \w{1,40} )?by|(?:with|encrypted|login) password) '([^'\n]{3,200})'/dgi],
  ["password", /\s-pass(?:in|out)? pass:([^\s"'`]{3,200})/dg],
  ["password", /auth ?[=(] ?\(?["'][^"'\n]{1,100}["'], ?["']([^"'\n]{3,200})["']\)/dgi],
  ["password", /\brequirepass ([^\s"'`]{6,200})/dg, isMixed],
  [
    "password",
    /\b(?:login|credentials|creds)(?: is| are|:) [\w@.-]{2,60}(?: \/ |[/:])([^\s/,]{5,63}[^\s/,.])/dgi,
    isMixed,
  ],
  [
    "credential",
    /\bAuthorization\W{1,5}(?:(?:Bearer|Basic|Token|Bot|Api-?Key|Key|SSWS) )?([\w.~+/:-]{8,}=*)/dgi,
    isMixed,
  ],
  ["credential", /[?&](?:sig|X-Amz-Signature|X-Goog-Signature|key)=([\w%+/-]{24,}=*)/dg, isRandom],
  ["credential", /\bCookie\W[^\n]{0,200}?(?:session|sess|sid)\w{0,10}=([\w%.+/:-]{16,}=*)/dgi, isRandom],
];

export function findLogins(text: string): Secret[] {
  return PLACES.flatMap(([kind, pattern, holds = () => true]) =>
    matchesOf(text, kind, pattern, (value) => !isStandIn(value.slice(0, 500)) && holds(value.slice(0, 500))),
  );
}
