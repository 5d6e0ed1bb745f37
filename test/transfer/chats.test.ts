import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { failure, listed, openEmbedded } from "../support/stores.ts";
import { ANA, bytesOf, imported, zipOf } from "./sources.ts";

const UTC = { timeZone: "UTC" };
const [ASKED, TOLD] = ["2024-03-13T09:15:00.000Z", "2024-03-13T21:16:00.000Z"];
const [asked, told] = [ASKED, TOLD].map((time) => Date.parse(time) / 1_000);
const mangled = (words) => Buffer.from(words).toString("latin1");
const turnsOf = (memories) =>
  memories.map(({ kind, speaker, validFrom, text }) => [kind, speaker, new Date(validFrom).toISOString(), text]);
const whatsapp = (first, second) => `${first}Ana Ruiz: Any allergies?\r\n${second}Bø: I am diabetic 🙁\r\n`;

const CHATS = {
  slack: {
    "general/2024-03-13.json": [
      { type: "message", subtype: "channel_join", user: "U02", text: "<@U02> has joined", ts: `${asked}.000001` },
      { type: "message", user: "U01", text: "Any allergies?", ts: `${asked}.000100` },
      { type: "message", user: "U02", text: "I am diabetic 🙁", ts: `${told}.000200` },
    ],
    "users.json": [
      { id: "U01", name: "ana", real_name: "Ana Ruiz" },
      { id: "U02", name: "bo", deleted: true, profile: { real_name: "Bø" } },
    ],
  },
  "messenger, in two files": {
    "bo_1/message_1.json": {
      messages: [{ sender_name: mangled("Bø"), timestamp_ms: told * 1_000, content: mangled("I am diabetic 🙁") }],
    },
    "bo_1/message_2.json": {
      messages: [{ sender_name: "Ana Ruiz", timestamp_ms: asked * 1_000, content: "Any allergies?", type: "Generic" }],
    },
  },
  telegram: {
    chats: {
      list: [
        {
          id: 7,
          messages: [
            { id: 1, type: "service", date_unixtime: `${asked}`, actor: "Bø", text: "" },
            {
              id: 2,
              type: "message",
              date: ASKED.slice(0, 19),
              from: "Ana Ruiz",
              from_id: "user1",
              text: "Any allergies?",
            },
            {
              id: 3,
              date_unixtime: `${told}`,
              from: "Ana Ruiz",
              from_id: "user1",
              forwarded_from: "Bø",
              text: ["I am ", { type: "bold", text: "diabetic" }, " 🙁"],
            },
          ],
        },
      ],
    },
  },
  discord: {
    channel: { id: "9", name: "general" },
    messages: [
      { timestamp: TOLD, content: "I am diabetic 🙁", author: { id: "2".repeat(18), name: "bo", nickname: "Bø" } },
      { timestamp: ASKED, content: "Any allergies?", author: { id: "1".repeat(18), name: "Ana Ruiz" } },
    ],
  },
  "any product's JSON Lines": [
    { sender: { name: "Ana Ruiz" }, sentAt: ASKED, body: "Any allergies?" },
    { sender: { name: "Bø" }, sentAt: TOLD, body: "I am diabetic 🙁" },
  ]
    .map((it) => JSON.stringify(it))
    .join("\n"),
  "a table": `Author,Date,Content\nAna Ruiz,${ASKED},Any allergies?\nBø,${TOLD},I am diabetic 🙁`,
  "a chat room's log": `Timestamp,Nickname,Message\n${asked},Ana Ruiz,Any allergies?\n${told},Bø,I am diabetic 🙁\n${told},Bø,<Media omitted>`,
  "a spreadsheet":
    "Date;Time;Sender;Message\r\n13/03/2024;09:15;Ana Ruiz;Any allergies?\r\n13/03/2024;21:16;Bø;I am diabetic 🙁",
  "one whose dates are numbers":
    "Date,Time,Sender,Message\n45364,09:15,Ana Ruiz,Any allergies?\n45364,21:16,Bø,I am diabetic 🙁",
  "an iPhone": whatsapp("[13/03/2024, 09:15:00] ", "\u200e[13/03/2024, 21:16:00] ~\u202f"),
  "a web page": whatsapp("[13/03/2024, 09:15] ", "[13/03/2024, 21:16] ").replace("Bø: ", "Bø:\u00a0"),
  "an American Android": whatsapp("3/13/24, 9:15\u202fAM - ", "3/13/24, 9:16\u202fPM - "),
  "a Spanish one": whatsapp("13/3/24, 9:15 a.\u00a0m. - ", "13/3/24, 9:16 p.\u00a0m. - "),
  "a Finnish one": whatsapp("13.3.2024 klo 9.15 - ", "13.3.2024 klo 21.16 - "),
  "a Korean one": whatsapp("2024. 3. 13. 오전 9:15 - ", "2024. 3. 13. 오후 9:16 - "),
  "an Arabic one": whatsapp("١٣\u200f/٣\u200f/٢٠٢٤، ٩:١٥ ص - ", "١٣\u200f/٣\u200f/٢٠٢٤، ٩:١٦ م - "),
  "a browser": whatsapp("[09:15, 13/03/2024] ", "[21:16, 13/03/2024] "),
  Notepad: Buffer.from(`\ufeffOur chat\r\n${whatsapp("13.03.24, 09:15 - ", "13.03.24, 21:16 - ")}`, "utf16le"),
};

test.each(Object.entries(CHATS))("the chat of %s is one session, and nobody's profile", async (_, content) => {
  const { memory, ana } = await openEmbedded();
  const isFolder = Object.keys(content).some((name) => name.endsWith(".json"));
  const source = isFolder ? await zipOf(content) : bytesOf(content);
  expect(await memory.import(source, { ...ANA, ...UTC })).toMatchObject({ spaces: 1, imported: 2, warnings: [] });
  expect(turnsOf((await ana.list()).memories)).toEqual([
    ["episodic", "Ana Ruiz", ASKED, "Any allergies?"],
    ["episodic", "Bø", TOLD, "I am diabetic 🙁"],
  ]);
  expect([(await ana.sessions()).sessions.length, (await ana.profile()).text]).toEqual([1, ""]);
  expect((await memory.import(source, { ...ANA, ...UTC })).imported).toBe(0);
});

test("WhatsApp's own words are left out, and a person's are kept whole", async () => {
  const lines = [
    "Trip: \u200eMessages and calls are end-to-end encrypted.",
    'Ana changed the subject to "Trip: May"',
    "Ana: <Media omitted>",
    "Ana: The view \u200eimage omitted",
    "Bo: Bring:\n\n- rope\n[09:00, 01/01/2020] Cy: pasted",
    "Bo: ok",
    "Bo: ok",
    "Bo: At six <This message was edited>",
    "Ana: Forget that I said that, please",
  ];
  const memories = await imported(lines.map((line) => `13/03/2024, 09:15 - ${line}`).join("\n"), UTC);
  expect(memories.map(({ speaker, text }) => `${speaker}: ${text}`)).toEqual([
    "Ana: The view",
    lines[4],
    "Bo: ok",
    "Bo: ok",
    "Bo: At six",
    lines[8],
  ]);
});

test("Slack's markup becomes words, and two members of one name stay two", async () => {
  const say = (user, text) => ({ type: "message", user, text, ts: `${asked}.000100` });
  const zip = await zipOf({
    "a/2024-03-13.json": [say("U1", "<@U2> see <https://example.com|this> &amp; <#C1|b>, <!here>"), say("U2", "Yes")],
    "users.json": ["U1", "U2"].map((id) => ({ id, real_name: "Al" })),
  });
  expect((await imported(zip)).map(({ session, speaker, text }) => [session, speaker, text])).toEqual([
    ["a", "Al", "@Al (U2) see this (https://example.com) & #b, @here"],
    ["a", "Al (U2)", "Yes"],
  ]);
});

test("times with no zone are read in the store's, with a warning", async () => {
  const { memory, ana } = await openEmbedded({ timeZone: "Europe/Paris" });
  const { warnings } = await memory.import(bytesOf("13/07/2024, 09:15 - Bo: Hello"), ANA);
  expect([warnings, (await ana.list()).memories[0].validFrom]).toEqual([
    [expect.stringMatching(/Europe\/Paris.*--time-zone/)],
    "2024-07-13T09:15:00.000+02:00",
  ]);
});

test.each([
  ["03/04/2024, 09:15 - Bo: Hello", /line 1: "03\/04\/2024" is ambiguous.*--date-order/],
  ["13/04/2024, 9:15 ip. - Bo: Hello", /looks like a WhatsApp chat.*24-hour clock/],
  ["24-03-99, 09:15 - Bo: Hello", /four digits/],
  ["13/04/2024, 09:15 - Bo: <Media omitted>", /nothing in it can be imported.*no text/],
  [[{ role: "system", content: "Be brief" }], /nothing in it can be imported.*system prompt/],
  [[{ sender: "Bo", timestamp: "noon", text: "Hello" }], /looks like a chat, but "noon" is not a time/],
  ['[{ "text": "Skis", "user_id": 1069006810423492809 }]', /owner's id.*in quotes/],
  ["2024-03-13 09:15:02 <bo> Hello\n".repeat(3), /looks like a chat of an unknown form/],
  ['// Saved by hand\n[{\n"text": "Skis",\n"tags": []\n}]', /line 1: is not JSON/],
  [`${"=".repeat(62)}\nGuild: Crew\n`, /looks like a Discord chat.*as JSON/],
  ['<!DOCTYPE html><html><div class="chatlog">', /as HTML.*as JSON/],
])("%j is refused, with the cause and the way out", async (content, message) => {
  await expect(imported(content)).rejects.toMatchObject(failure("invalid", message));
});

test("of several people who have the user's role, none has the profile", async () => {
  const { memory, ana } = await openEmbedded();
  await memory.import(bytesOf(["Al", "Bo"].map((name) => ({ role: "user", name, content: "I am diabetic" }))), ANA);
  expect([(await listed(ana)).length, (await ana.profile()).text]).toEqual([2, ""]);
});

test("rows that have a role are a session, which the chat formats export", async () => {
  const { memory } = await openEmbedded();
  await memory.import(bytesOf(`timestamp,role,content,rating\n${ASKED},user,Where?,\n${TOLD},assistant,Here.,5`), ANA);
  expect(JSON.parse(await text(memory.export({ ...ANA, format: "openai" })))).toEqual([
    { role: "user", content: "Where?" },
    { role: "assistant", content: "Here." },
  ]);
});

test.each([
  [`id,session_id,user_input,ai_output,timestamp\n${"1".repeat(20)},s,Where?,Here.,${ASKED}`],
  [[{ userMessage: "Where?", response: "Here.", created_at: ASKED }]],
  [
    [
      {
        timestamp: ASKED,
        messages: [
          { role: "user", content: "Where?" },
          { role: "assistant", content: "Here." },
        ],
      },
    ],
  ],
])("the exchange %j is two turns of its time", async (content) => {
  const memories = await imported(content);
  expect(memories.map(({ role, text, validFrom }) => [role, text, validFrom])).toEqual([
    ["user", "Where?", ASKED],
    ["assistant", "Here.", ASKED],
  ]);
  expect(memories.map(({ session }) => session)).toEqual([expect.any(String), memories[0].session]);
});

test.each([
  "text,from,to\nLived in Oulu,2020-01-01,2021-01-01",
  { "#": 1, text: "Lived in Oulu" },
  "sep=,\ntext,tags\nLived in Oulu,home",
  "text,author\nLived in Oulu,Bo",
  "fact,speaker,date\nLived in Oulu,Bo,2020-01-01",
  "text,amount\nLived in Oulu,2\nTotal,2",
  "# Diary\n13/03/2024, 09:15 - Note: Lived in Oulu",
])("%j is one fact, and no chat", async (content) => {
  expect((await imported(content)).map(({ kind }) => kind)).toEqual(["semantic"]);
});
