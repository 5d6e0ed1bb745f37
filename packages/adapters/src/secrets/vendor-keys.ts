import type { Secret } from "@annalist/core";
import { isPlaceholder } from "./placeholders.ts";
import { matchesOf } from "./scan.ts";

/** The keys that Secretlint does not know, by the prefixes that their vendors give them. */
const FORMS: Record<string, RegExp> = {
  "1Password secret key": /A3-[A-Z\d]{6}-[A-Z\d-]{11,12}(?:-[A-Z\d]{5}){3}/,
  "age secret key": /AGE-SECRET-KEY-1[A-Z\d]{58}/,
  "Airtable token": /pat[A-Za-z\d]{14}\.[a-f\d]{64}/,
  "Alibaba access key": /LTAI[A-Za-z\d]{20}\b/,
  "Artifactory key": /AKCp[A-Za-z\d]{69}|cmVmd[A-Za-z\d]{59}/,
  "Atlassian token": /ATATT3[\w=-]{100,}|ATBB[A-Za-z\d]{32}\b/,
  "AWS Bedrock key": /ABSK[A-Za-z\d+/]{109,}=*|bedrock-api-key-[A-Za-z\d+/]{28,}=*/,
  "Azure client secret": /[\w~.]{3}\dQ~[\w~.-]{31,34}/,
  "Brevo key": /xkeysib-[a-f\d]{64}-[A-Za-z\d]{16}/,
  "DigitalOcean token": /do[opr]_v1_[a-f\d]{64}/,
  "Discord token": /[MNO][A-Za-z\d]{23,25}\.[\w-]{6}\.[\w-]{27,38}(?![\w-])/,
  "Doppler token": /dp\.(?:pt|st|ct|sa)\.(?:[\w-]{2,35}\.)?[A-Za-z\d]{40,44}/,
  "Dynatrace token": /dt0c01\.[A-Za-z\d]{24}\.[A-Za-z\d]{64}/,
  "Facebook token": /EAA[MC][A-Za-z\d]{100,}/,
  "Fly.io token": /fo1_[\w-]{43}|fm(?:1[ar]|2)_[A-Za-z\d+/]{100,}=*/,
  "GitLab token": /(?:gl(?:cbt|dt|ffct|ft|imt|agent|oas|ptt|rt|soat)-|GR1348941)[\w-]{20,}(?:\.[a-z\d]{9})?/,
  "Google OAuth secret": /GOCSPX-[\w-]{28}|1\/\/0[\w-]{40,}/,
  "Heroku key": /HRKU-[\w-]{36,}/,
  "Hugging Face token": /(?:hf|api_org)_[A-Za-z\d]{34}\b/,
  "LangSmith key": /lsv2_(?:pt|sk)_[a-f\d]{32}_[a-f\d]{10}/,
  "Mailchimp key": /[a-f\d]{32}-us\d{1,2}\b/,
  "Mailgun key": /key-(?=[a-f]{0,31}\d)[a-f\d]{32}\b(?<=[Mm]ailgun.{1,80})/,
  "Mapbox token": /sk\.eyJ[\w-]{20,200}\.[\w-]{20,}/,
  "New Relic key": /NRAK-[A-Z\d]{27}/,
  "Notion token": /secret_[A-Za-z\d]{43}\b/,
  "OpenShift token": /sha256~[\w-]{43}/,
  "Perplexity key": /pplx-[A-Za-z\d]{48}/,
  "Pinecone key": /pcsk_\w{60,}/,
  "PlanetScale token": /pscale_(?:tkn|oauth|pw)_[\w=-]{32,}/,
  "Postman key": /PMAK-[a-f\d]{24}-[a-f\d]{34}/,
  "Pulumi token": /pul-[a-f\d]{40}/,
  "PyPI token": /pypi-AgE[\w-]{50,}/,
  "Replicate token": /r8_[A-Za-z\d]{37}\b/,
  "RubyGems key": /rubygems_[a-f\d]{48}/,
  "SendGrid key": /SG\.[\w-]{22}\.[\w-]{43}/,
  "Sentry token": /sntryu_[a-f\d]{64}|sntrys_eyJ[\w+/=]{50,}/,
  "Slack token": /xox[es][.-][\w.-]{40,}/,
  "Square token": /sq0(?:atp|csp)-[\w-]{22,}|EAAA[\w-]{60}(?![\w+/=-])/,
  "Stripe key": /whsec_[A-Za-z\d+/]{32,}=*|[sr]k_prod_[A-Za-z\d]{20,}/,
  "Supabase key": /sbp_[a-f\d]{40}|sb_secret_[\w-]{30,}/,
  "Tailscale key": /tskey-[a-z]{3,8}-[A-Za-z\d]{8,20}-[A-Za-z\d]{20,}/,
  "Telegram bot token": /(?:bot)?\d{8,10}:AA[\w-]{32,}/,
  "Terraform token": /[A-Za-z\d]{14}\.atlasv1\.[\w=-]{60,}/,
  "Twilio key": /SK[a-f\d]{32}\b/,
  "Vault token": /hv[sbr]\.[\w-]{24,}/,
  "webhook address":
    /(?:discord(?:app)?\.com\/api\/webhooks\/\d{17,20}|hooks\.slack\.com\/(?:workflows|triggers)|webhook\.office\.com\/webhookb2)\/[\w@/-]{40,}/,
};

const keysLike = (...forms: RegExp[]): RegExp =>
  new RegExp(`(?<![\\w+-])(?:${forms.map(({ source }) => source).join("|")})`, "g");
const EACH = Object.entries(FORMS).map(([kind, form]) => ({ kind, pattern: keysLike(form) }));
const ANY = keysLike(...Object.values(FORMS));
/** Every such key has a run like this in it, and most text has none. */
const LONG_RUN = /\S{24}/;

export function findVendorKeys(text: string): Secret[] {
  if (!LONG_RUN.test(text) || text.search(ANY) < 0) return [];
  return EACH.flatMap(({ kind, pattern }) => matchesOf(text, kind, pattern, (key) => !isPlaceholder(key)));
}
