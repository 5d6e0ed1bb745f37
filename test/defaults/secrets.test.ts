import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { limits } from "annalist";
import { afterEach, describe, expect, test, vi } from "vitest";
import { temporaryFolder } from "../support/backends.ts";
import { archiveOf, failure, listed, openEmbedded } from "../support/stores.ts";

/** Made here, so that the repository holds nothing that looks like a vendor's key. */
const noise = (length, encoding: "base64" | "hex" = "base64") =>
  createHash("shake256", { outputLength: 2 * length })
    .digest(encoding)
    .replace(/\W/g, "")
    .slice(0, length);
const KEY = noise(28);
const UUID = "3f2b8c1e-9a47-4d06-b5e3-7c1d2a9e8f40";

/** Each secret stands between « and ». */
const SECRETS = {
  cards: [
    "My card is «4111 1111 1111 1111», thanks",
    "use «5555-5555-5555-4444» for the order",
    "«4242424242424242»",
    "Amex «3782 822463 10005» exp 09/28 CVV «1234»",
    "«4111 1111 1111 1111» 12/27 «123»",
    "«4111 1111 1111 1111» «737»",
    "«4012888888881881»|03|2029|«737»",
    "card number: «4532 1234 5678 9012», security code is «321»",
    '{"cardNumber":"«6011111111111117»","cvc":"«314»"}',
  ],
  "stated passwords": [
    "my password is «hunter2!x»",
    "My password is «sunshine».",
    "the wifi password: «BlueHeron42»",
    "The password for the staging database is «Tr0ub4dor&3», keep it safe",
    "I changed my password to «Winter2026!» yesterday",
    'the admin password is "«open sesame»"',
    "login with username ana and password «s3cr3tpw»",
    "«hunter2!x» is my password",
    "**Password:** `«n0tTelling»`",
    "my passphrase is «correct horse battery staple»",
    "My PIN is «4821» and the door code is «90210#»",
    "Mein Passwort ist «Sommer2024»",
    "我的密码是«abc12345»，别告诉别人",
    "The password I use for everything is «Fluffy1987»",
    "My laptop password is «dragonfly» but I want to change it",
    "my password is «correct horse battery staple»",
    "my pin number is «0042»",
    "| password | «Tabl3cell!» |",
    "my api key is «9f8e7d6c5b4a3921»",
  ],
  "passwords that look like code or prose": [
    "DB_PASSWORD=«aB3(x9Lq2z»",
    "DB_PASSWORD=«Tr0ub4dor.x»",
    "DB_PASSWORD=«/x9Kq2LmZp7w»",
    "password: «k9[Lm2pQz7»",
    "my password is «Blue(sky)42»",
    "my password is «Summer.Rain»",
    "Server=db;User Id=sa;Password=«Pa55w.rd»;Encrypt=true",
    'PASSPHRASE="«the owl flies at midnight»"',
    'my passphrase is "«purple cats dance on mars»"',
    '{"password":"«the cat is on mars 42»"}',
  ],
  assignments: [
    "DB_PASSWORD=«s3cr3t-pw»\nDB_HOST=localhost",
    "DB_PASSWORD=«Xy(9f#kL2»\nSMTP_PASSWORD=«super_secret_pw»",
    "user=ana pass=«qwerty123»",
    "password:\n  «N3xtLine!»",
    "POSTGRES_PASSWORD=«swordfish»",
    "export PGPASSWORD='«a b!c»'",
    "JWT_SECRET=«supersecretvalue»",
    `STRIPE_KEY=«${KEY}»`,
    "db:\n  password: «swordfish»\n  port: 5432",
    '- name: DB_PASSWORD\n  value: "«swordfish»"',
    `{"api_key": "«${KEY}»"}`,
    `{"apiKey": "«${UUID}»"}`,
    '{\\"password\\": \\"«swordfish»\\"}',
    `const token: string = "«${KEY}»";`,
    "config['SMTP_PASS'] = '«swordfish»'",
    'user.setPassword("«hunter2!x»")',
    "<password>«swordfish»</password>",
    "ENV ADMIN_PASSWORD «hunter2!x»",
  ],
  "addresses, commands and headers": [
    "redis://:«p4ssw0rd»@cache:6379/0",
    "amqp://ana:«p@ss!w0rd»@mq.internal/app",
    "Server=db;User Id=sa;Password=«swordfish»;Encrypt=true",
    `https://api.example.com/v1?access_token=«${KEY}»&page=2`,
    "deploy --password «swordfish» --verbose",
    "deploy --password=«hunter2!x»",
    "openssl pkcs12 -passin pass:«c3rtPass»",
    'get(url, auth=("ana", "«swordfish»"))',
    "mysql -u root -p«hunter2» shop",
    "curl -u ana:«hunter2» https://example.com",
    "CREATE USER ana IDENTIFIED BY '«swordfish»';",
    `Authorization: Token «${noise(40, "hex")}»`,
    `curl -H "X-Api-Key: «${KEY}»" https://example.com`,
    `Cookie: theme=dark; sessionid=«${KEY}»`,
  ],
  "vendors' keys": [
    `«dop_v1_${noise(64, "hex")}»`,
    `«SK${noise(32, "hex")}»`,
    `«whsec_${noise(32)}»`,
    `«GOCSPX-${noise(28)}»`,
    `«123456789:AA${noise(33)}»`,
    `«pypi-AgEIcHlwaS5vcmc${noise(60)}»`,
    `«${noise(32, "hex")}-us12»`,
    `AccountName=shop;AccountKey=«${noise(86)}==»;EndpointSuffix=core.windows.net`,
  ],
  "national ids": [
    "It is «536-90-4399».",
    "My social security number is «536 90 4399»",
    "ssn=«536904399»",
    "My National Insurance number is «JG103759A»",
    "my SIN is «130 692 544»",
    "«390.533.447-05»",
    "«54362315K» and «X2482300W»",
    "«360426199101010071»",
    "«2341 2341 2346»",
    "Meu CPF é «39053344705»",
    "soc sec # «412558731»",
    "«ABCPE1234F»",
    "«RCCMNL83S18D969H»",
    "«2 95 10 99 126 111 93»",
  ],
};

const ORDINARY = [
  "Order number 4111111111111111 has shipped, and order 112-4729103-5582634 has not",
  "tracking: 9400 1000 0000 0000 0000 00, part 536-90-4399",
  `commit ${noise(40, "hex")}, request ${UUID}`,
  "at 1767225600000, 1767225600000008 or 2026-01-01T00:00:00Z, with p = 0.4111111111111111",
  "Call +1 415-555-0132, (415) 555-0132 or +49 1512 3456789",
  "my password is too weak",
  "My password is expired, and the password is case-sensitive.",
  "The password is stored in 1Password. The password is SHA-256 hashed.",
  "I forgot my password. The password reset link is broken",
  "1. **Password Hashing**: use bcrypt",
  "The secret is patience, and the key is practice.",
  "DB_PASSWORD=<your-password>\nAPI_KEY=your_api_key_here\nTOKEN=$GITHUB_TOKEN\nSECRET=\nPASSWORD=********",
  "const password = process.env.DB_PASSWORD;",
  'password = os.environ["DB_PASSWORD"]',
  "interface Login { password: string; apiKey?: string; masterKey: Uint8Array }",
  "connect(user=user, password=password, token=get_token())",
  "self.password = hashed_password",
  `{"nextPageToken": "${KEY}", "max_tokens": 4096, "public_key": "${KEY}", "cacheKey": "${KEY}"}`,
  '{"password": "Password must have 8 characters"}',
  "PWD=/home/ana\nDB_PASSWORD_FILE=/run/secrets/db",
  "docker login --password-stdin; mysql -u root -p shop",
  "http://localhost:8080/@ana",
  "LED_PIN = 13, and the PIN code is 560001 in Bengaluru",
  "I pin 2024 photos. IBAN DE89 4111 1111 1111 1111 00",
  "My password is a total mess. My password is really pretty weak. My password is different.",
  "See [Private Key Export](docs/key/exportPKCS8.md)",
  "connect(\n  password=form.data\n)",
  "const forms = { apiKey: /AIza[A-Z\\d]{35}/ };",
  "The wifi password is downstairs.",
  "function login(user: string, password: SecretStr2) {}",
  'DB_PASSWORD=os.getenv("DB")\npassword = toBase64(raw)\nThe password is req.body.password.',
  '{"password": "This field is required"}',
  "Passport number is X1234567",
];

const said = async (ana, texts) => {
  await ana.observe({ session: "s", messages: texts.map((text) => ({ text })) });
  return listed(ana, { limit: 1_000 });
};

describe.each(Object.entries(SECRETS))("%s", (_, examples) => {
  const texts = examples.map((example) => example.replace(/[«»]/g, ""));
  const redacted = examples.map((example) => example.replace(/«.*?»/g, "[REDACTED]"));

  test("are redacted from a turn, and nothing else is", async () => {
    expect(await said((await openEmbedded()).ana, texts)).toEqual(redacted);
  });

  test("are refused in a memory, but what redaction leaves is not", async () => {
    const { ana } = await openEmbedded();
    for (const text of texts) await expect(ana.remember({ text }), text).rejects.toMatchObject(failure("refused"));
    for (const text of redacted) expect((await ana.remember({ text })).redacted).toBeUndefined();
  });
});

test("a generated password is redacted, whichever symbols it has", async () => {
  const texts = [..."!#$%&()*+-./:<>?[]_{|}~"].flatMap((symbol) =>
    ["DB_PASSWORD=", "my password is ", "password: "].map((lead) => `${lead}aB3${symbol}x9Lq2z`),
  );
  expect(await said((await openEmbedded()).ana, texts)).toEqual(
    texts.map((text) => text.replace(/aB3.*/, "[REDACTED]")),
  );
});

test("text that only names a secret, or only looks like one, is kept", async () => {
  expect(await said((await openEmbedded()).ana, ORDINARY)).toEqual(ORDINARY);
});

test.each([
  [{ text: "x", metadata: { password: "swordfish" } }, "memory.metadata.password"],
  [{ value: { db: { clientSecret: KEY } } }, "memory.value.db.clientSecret"],
  [{ value: { pin: 4821 } }, "memory.value.pin"],
  [{ value: { env: [{ name: "DB_PASSWORD", value: "swordfish" }] } }, "memory.value.env.0.value"],
  [{ value: { args: ["--password", "swordfish"] } }, "memory.value.args.1"],
  [{ value: { headers: [["x-api-key", "a81f3c9e77b24d0f9c11"]] } }, "memory.value.headers.0.1"],
  [{ value: { password: { old: "Zx81kqpw!", new: "Yq77!mmzp" } } }, "memory.value.password.old"],
  [{ value: { passwords: ["Zx81kqpw!"] } }, "memory.value.passwords.0"],
  [{ value: { passwords: { ana: "Zx81kqpw!" } } }, "memory.value.passwords.ana"],
  [{ value: { field: "password", value: "Zx81kqpw!" } }, "memory.value.value"],
  [{ value: { selector: "#password", text: "Zx81kqpw!" } }, "memory.value.text"],
  [{ value: { selector: 'input[name="password"]', text: "swordfish" } }, "memory.value.text"],
  [{ value: { cards: [4111111111111111] } }, "memory.value.cards.0"],
  [{ key: "wifi_password", value: "swordfish" }, "memory.value"],
  [{ key: "ssn", text: "536904399" }, "memory.text"],
  [{ relation: { subject: "Ana", predicate: "password", object: "hunter2!x" } }, "memory.relation.object"],
])("%j holds a secret by its name", async (memory, field) => {
  const { ana } = await openEmbedded();
  await expect(ana.remember(memory)).rejects.toMatchObject(failure("refused", `${field}: holds a secret`));
});

test("a program's state is saved as it is", async () => {
  const { ana } = await openEmbedded();
  const state = {
    nextPageToken: KEY,
    token: UUID,
    key: KEY,
    orderId: "4111111111111111",
    offsets: [4111111111111111],
    password: "",
    secret: false,
    pin: 13,
    tokens: 4821,
    samples: [4111111111111111],
    required: ["password", "email"],
    schema: { password: { type: "string", description: "The user's password", pattern: "^(?=.*[A-Z]).{8,}$" } },
    steps: [{ apiKey: "not_configured" }, { api_key: "from-env" }, { secretKey: "stripe/prod" }, { password: "skip" }],
    wiring: { pin: 1042, board: "x" },
  };
  await ana.saveCheckpoint("job", state);
  expect(await ana.loadCheckpoint("job")).toMatchObject({ value: state });
});

test("redaction takes neither a text nor a value past its limit", async () => {
  const { memory, ana } = await openEmbedded({ secrets: "redact" });
  await ana.remember({ text: "PIN 4821".padEnd(limits.textLength, " ab"), tags: ["PIN 4821 ".padEnd(256, "a")] });
  await ana.remember({ text: "x", value: { pin: "4821", rest: "a".repeat(limits.jsonBytes - 24) } });
  const [long, large] = (await ana.list()).memories;
  expect([long.text.slice(0, 9), long.text.length]).toEqual(["PIN **** ", limits.textLength]);
  expect([long.tags?.[0].length, large.value]).toMatchObject([256, { pin: "****" }]);
  expect(await (await openEmbedded()).memory.import(memory.export())).toMatchObject({ imported: 2 });
});

describe("an operator's own patterns", () => {
  afterEach(() => vi.unstubAllEnvs());
  const text = "EMP-123456 and EMP-654321 share PIN 4821";
  const redacted = "[REDACTED] and [REDACTED] share PIN [REDACTED]";

  test.each([
    [[/EMP-\d{6}/y], "custom pattern"],
    [["(?i)emp-\\d{6}"], "custom pattern"],
    [{ patterns: [{ kind: "staff number", pattern: /emp-\d{6}/i }] }, "staff number"],
  ])("%o is looked for beside the built-in rules", async (secrets, kind) => {
    const { memory, ana } = await openEmbedded({ secrets });
    await expect(ana.remember({ text })).rejects.toMatchObject(failure("refused", `(${kind})`));
    expect(await said(ana, [text])).toEqual([redacted]);
    expect(await archiveOf(memory)).not.toContain("EMP-");
  });

  test("a variable names a file of them", async () => {
    const file = join(temporaryFolder(), "patterns.json");
    writeFileSync(file, JSON.stringify([{ kind: "staff number", pattern: "EMP-\\d{6}" }]));
    vi.stubEnv("ANNALIST_SECRET_PATTERNS", file);
    const { ana } = await openEmbedded({ secrets: "redact" });
    expect(await ana.remember({ text })).toMatchObject({ redacted: ["staff number", "PIN"] });
  });

  test("they leave the mark, the names of fields, and Annalist's own ids and times alone", async () => {
    const patterns = [/[A-Z]{8}/, /\d{4}/, /semantic|metadata/, /(?=y)/];
    const { ana } = await openEmbedded({ secrets: { action: "redact", patterns } });
    const { id } = await ana.remember({ text: "[REDACTED] yes" });
    const rest = {
      kind: "semantic",
      validFrom: "2020-01-01T00:00:00.000Z",
      derivedFrom: [id],
      metadata: { a: 1 },
    } as const;
    await ana.remember({ text: "ABCDEFGH in 2020", ...rest, derivedFrom: [id] });
    expect(await listed(ana)).toContain("[REDACTED] yes");
    expect((await ana.list()).memories).toContainEqual(
      expect.objectContaining({ text: "[REDACTED] in [REDACTED]", ...rest }),
    );
  });

  test.each([
    [["("], "secrets.0.pattern: Invalid regular expression"],
    [[/a*/], "secrets.0.pattern: must not match an empty text"],
    [{ patterns: [7] }, "secrets.patterns.0.pattern: must be a regular expression"],
    [{ pattern: [] }, 'unknown name "pattern"'],
    [{ action: "allow", patterns: ["a"] }, "patterns have no effect"],
    [/a/, "put the pattern in a list"],
  ])("%o is refused", async (secrets, message) => {
    await expect(openEmbedded({ secrets } as never)).rejects.toMatchObject(failure("invalid", message));
  });
});
