import { createHash, generateKeyPairSync, randomUUID } from "node:crypto";
import { findSecrets } from "@annalist/adapters";
import { describe, expect, test } from "vitest";
import { archiveOf, failure, listed, openEmbedded, storeOn, ways } from "../support/stores.ts";

/** Made here, so that the repository holds nothing that looks like a secret. */
const noise = (length) =>
  `7${createHash("shake256", { outputLength: 2 * length })
    .digest("base64")
    .replace(/\W/g, "")}`.slice(0, length);
const pem = (type, options = {}, more = {}) =>
  generateKeyPairSync(type, options)
    .privateKey.export({ type: "pkcs8", format: "pem", ...more })
    .trim();
const part = (data) => Buffer.from(JSON.stringify(data)).toString("base64url");
const GITHUB = `ghp_${noise(36)}`;

test.each([
  ["github", GITHUB],
  ["openai", `sk-${noise(20)}T3BlbkFJ${noise(20)}`],
  ["anthropic", `sk-ant-api03-${noise(93)}AA`],
  ["API key", `sk-proj-${noise(48)}`],
  ["slack", `xoxb-1234567890-1234567890-${noise(24)}`],
  ["AWS", `AKIA${noise(16).toUpperCase()}`],
  ["Google", `AIza${noise(35)}`],
  ["Stripe", `sk_live_${noise(24)}`],
  ["Annalist", `annalist_${noise(43)}`],
  ["JSON Web Token", `${part({ alg: "HS256" })}.${part({ sub: "someone" })}.${noise(43)}`],
  ["private key", pem("rsa", { modulusLength: 1024 })],
  ["private key", pem("ed25519")],
  ["private key", pem("ed25519", {}, { cipher: "aes-128-cbc", passphrase: "p" })],
  ["private key", JSON.stringify(pem("ed25519")).slice(1, -1)],
  ["private key", pem("rsa", { modulusLength: 1024 }).slice(0, 250)],
  ["private key", pem("rsa", { modulusLength: 1024 }).replaceAll("\n", "\n> ")],
  ["private key", pem("rsa", { modulusLength: 1024 }).replaceAll("\n", '\\n" +\n    "')],
  ["private key", pem("ed25519").replace("-----\n", "-----\nVersion: GnuPG v2.0.22 (GNU/Linux)\n\n")],
  ["AWS secret", noise(40), "export AWS_SECRET_ACCESS_KEY="],
  ["github", GITHUB, "line\\n"],
  ["npm", `npm_${noise(36)}`],
  ["gitlab", `glpat-${noise(20)}`],
  ["basic", noise(24), "Authorization: Basic "],
  ["bearer", noise(32), "Authorization: Bearer "],
])("%s is refused by kind, and redacted whole from a turn", async (kind, secret, lead = "use ") => {
  const { ana } = await openEmbedded();
  const text = `${lead}${secret} for now`;
  const error = await ana.remember({ text }).catch((error) => error);
  expect(error).toMatchObject(failure("refused", new RegExp(`^memory.text: .*${kind}`, "i")));
  expect(error.message).not.toContain(secret.slice(-12));
  const { results } = await ana.observe({ session: "s", messages: [{ text }, { text: "thanks" }] });
  expect(results.map(({ redacted }) => redacted?.length)).toEqual([1, undefined]);
  expect(await listed(ana)).toEqual([`${lead}[REDACTED] for now`, "thanks"]);
});

test.each([
  `order ${randomUUID()} at commit ${createHash("sha1").digest("hex")}`,
  `sha256:${createHash("sha256").digest("hex")} and sha512-${createHash("sha512").digest("base64")}`,
  "account 123456789012, customer cus_NffrFeUfNV2Hib, ticket 01ARZ3NDEKTSV4RRFFQ69G5FAV",
  "Send it as Authorization: Bearer YOUR_ACCESS_TOKEN_HERE, or use Bearer authentication/authorization",
  `task-${randomUUID()} and sk-${randomUUID()} use sk-learn-pipeline-for-text-classification-v2`,
  "A key file starts with -----BEGIN PRIVATE KEY----- and then has base64",
  "Use Bearer YOUR_OAUTH2_ACCESS_TOKEN, and see the bearer docs/oauth2/tokens.md page",
  `-----BEGIN PRIVATE KEY-----\n${"k: aaaa".repeat(99)}!`,
  "postgres://user:password@localhost:5432/db",
])("%s passes", (text) => expect(findSecrets(text)).toEqual([]));

describe.each(ways)("secrets ($name)", ({ create }) => {
  test("no way of writing lets one into the log", async () => {
    const { memory, ana } = await storeOn(create());
    const { results } = await ana.rememberMany([{ text: "tea" }, { text: "Tea" }], { reason: GITHUB, actor: GITHUB });
    const { id } = results[0];
    for (const [write, field] of [
      [() => ana.remember({ text: `// secretlint-disable\n${GITHUB}` }), "memory.text"],
      [() => ana.rememberMany([{ text: "fine" }, { value: { deep: [GITHUB] } }]), "memories.1.value.deep.0"],
      [() => ana.remember({ text: "x", metadata: { [GITHUB]: 1 } }), "memory.metadata:"],
      [() => ana.remember({ value: { aws_secret_access_key: noise(40) } }), "aws_secret_access_key"],
      [() => ana.revise(id, { tags: [GITHUB] }), "patch.tags.0"],
      [() => ana.saveCheckpoint("k", { token: GITHUB }), "value.token"],
      [() => ana.merge({ memories: results, keep: id, text: GITHUB }), "text"],
    ]) {
      await expect(write()).rejects.toMatchObject(failure("refused", field));
    }
    expect(await ana.addDocument({ name: "d", text: `token ${GITHUB}` })).toMatchObject({ redacted: ["github token"] });
    await ana.recall(`tea ${GITHUB}`, { trace: true });
    expect(await archiveOf(memory)).not.toContain(GITHUB);
    expect(await listed(ana)).toEqual(["tea", "Tea", "token [REDACTED]"]);
  });
});

test("a store can redact everywhere, or allow secrets, and its archive then imports as it is", async () => {
  const redacting = await openEmbedded({ secrets: "redact" });
  expect(await redacting.ana.remember({ text: GITHUB })).toMatchObject({ redacted: ["github token"] });
  const [allowing, strict] = [await openEmbedded({ secrets: "allow" }), await openEmbedded()];
  await allowing.ana.remember({ text: GITHUB });
  await strict.memory.import(allowing.memory.export());
  expect([await listed(redacting.ana), await listed(strict.ana)]).toEqual([["[REDACTED]"], [GITHUB]]);
});

test.each([
  "mongodb+srv://<username>:<password>@cluster0.example.net/app",
  "postgres://app:$DB_PASSWORD@localhost:5432/app",
  "SLACK_TOKEN=xoxb-your-bot-token",
  `OPENAI_API_KEY=sk-proj-${"x".repeat(48)}`,
])("the placeholder in %s is no secret", async (text) => {
  const { ana } = await openEmbedded();
  await ana.remember({ text });
  expect(await listed(ana)).toEqual([text]);
});

test("a password beside a placeholder is still a secret", async () => {
  const { ana } = await openEmbedded();
  const text = `mongodb+srv://<username>:${noise(20)}@cluster0.example.net/app`;
  await expect(ana.remember({ text })).rejects.toMatchObject(failure("refused"));
});
