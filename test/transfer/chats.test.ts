import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { failure, listed, openEmbedded } from "../support/stores.ts";
import { ANA, bytesOf, folderOf, imported, zipOf } from "./sources.ts";

const UTC = { timeZone: "UTC" };
const [ASKED, TOLD] = ["2024-03-13T09:15:00.000Z", "2024-03-13T21:16:00.000Z"];
const [asked, told] = [ASKED, TOLD].map((time) => Date.parse(time) / 1_000);
const mangled = (words) => Buffer.from(words).toString("latin1");
const turnsOf = (memories) =>
  memories.map(({ kind, speaker, validFrom, text }) => [kind, speaker, new Date(validFrom).toISOString(), text]);
const whatsapp = (first, second) => `${first}Ana Ruiz: Any allergies?\r\n${second}Bø: I am diabetic 🙁\r\n`;
const teams = (createdDateTime, displayName, content) => ({
  messageType: "message",
  createdDateTime,
  from: { user: { id: displayName, displayName } },
  body: { contentType: "html", content },
});
const QUOTED = '<blockquote itemtype="http://schema.skype.com/Reply"><p>Any allergies?</p></blockquote>';
const skype = (originalarrivaltime, displayName, messagetype, content) => ({
  originalarrivaltime,
  displayName,
  from: `8:live:${displayName.length}`,
  messagetype,
  content,
});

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
  "Teams' API": {
    "@odata.context": "chats",
    value: [
      teams(TOLD, "Bø", `${QUOTED}<p>I am&nbsp;<b>diabetic</b> <emoji id="sad" alt="🙁"></emoji></p>`),
      { ...teams(TOLD, "Bø", "<systemEventMessage/>Joined"), messageType: "systemEventMessage" },
      teams(ASKED, "Ana Ruiz", "<p>Any allergies&#63;</p>"),
    ],
  },
  "Teams for home": {
    conversations: [
      {
        id: "8:live:bo",
        MessageList: [
          skype(TOLD, "Bø", "RichText", 'I am diabetic <ss type="sad">🙁</ss>'),
          skype(TOLD, "Bø", "Event/Call", "<partlist><name>Bø</name></partlist>"),
          skype(ASKED, "Ana Ruiz", "Text", "Any allergies?"),
        ],
      },
    ],
  },
  "Signal, with a picture": {
    "Bo/data.json": [
      { date: ASKED.slice(0, 19), sender: "Ana Ruiz", body: "Any allergies?" },
      { date: TOLD.slice(0, 19), sender: "Bø", body: "I am diabetic 🙁" },
      { date: TOLD.slice(0, 19), sender: "Bø", body: "", attachments: [{ name: "a.jpg" }] },
    ],
  },
  "a ticket's comments": `ticket_id,author,created_at,html_body\n1,Ana Ruiz,${ASKED},<p>Any allergies?</p>\n1,Bø,${TOLD},<div>I am diabetic 🙁<br></div>`,
  "users who answer each other": `timestamp,user,message\n2024-03-13T09:15:00Z,Ana Ruiz,Any allergies?\n2024-03-13T09:16:00Z,Bø,<Media omitted>\n${TOLD},Bø,I am diabetic 🙁`,
  "users in one channel": [
    { time: ASKED, username: "Ana Ruiz", user_id: 1, channel: "c", message: "Any allergies?" },
    { time: TOLD, username: "Bø", user_id: 2, channel: "c", message: "I am diabetic 🙁" },
  ],
  "names beside messages": `Date,Name,Message\n${ASKED},Ana Ruiz,Any allergies?\n${TOLD},Bø,I am diabetic 🙁`,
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
  "a Canadian one": whatsapp("2024-03-13, 9 h 15 - ", "2024-03-13, 21 h 16 - "),
  "a Bulgarian one": whatsapp("13.03.24 г., 9:15 ч. - ", "13.03.24 г., 21:16 ч. - "),
  "a Thai one": whatsapp("[13/3/2567 BE, 09:15:00] ", "[13/3/2567 BE, 21:16:00] "),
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

test.each([
  ["irc", "ana, joining. (#shop)", "12 tests pass"],
  ["irc", "* ana has joined #shop", "12 tests pass"],
  ["irc", "ana, quitting.", "\x0303,01\x0212\x0f tests \x1fpass\x03"],
  ["whatsapp", "Ana: <Media omitted>", "12 tests pass"],
])("a log is of %s if it has %j and %j, and its turn has no styles", async (format, notice, said) => {
  const { memory, ana } = await openEmbedded();
  const log = [notice, `bo: ${said}`, "cy: I left #1"].map((line) => `[2024-03-13 09:15:02] ${line}\n`).join("");
  expect((await memory.import(bytesOf(log), { ...ANA, ...UTC })).formats).toEqual([format]);
  expect(await listed(ana)).toEqual(["12 tests pass", "I left #1"]);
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

test("Discord's markup becomes words, and its notices are left out", async () => {
  const [al, bo] = ["Al", "Bo"].map((username, n) => ({ id: `${n + 1}`.repeat(18), username }));
  const say = (type, content) => ({ type, content, author: al, mentions: [bo], timestamp: ASKED });
  const memories = await imported([say(4, "New name"), say(19, `<@${bo.id}> hi <:wave:12>`)]);
  expect(memories.map(({ text }) => text)).toEqual(["@Bo hi :wave:"]);
});

test.each([
  [`sender,type,date,text\n,Outgoing,${ASKED},Hi`, "Me"],
  [`sender,date,text\n,${ASKED},Hi`, "Unknown"],
  [[{ type: "outgoing", conversationId: "c", sent_at: asked * 1_000, timestamp: asked * 1_000, body: "Hi" }], "Me"],
  [`ID,Timestamp,Contents\n${"1".repeat(18)},${ASKED},Hi`, "Me"],
])("%j has no sender, and is still a turn", async (content, speaker) => {
  expect(turnsOf(await imported(content))).toEqual([["episodic", speaker, ASKED, "Hi"]]);
});

test("a channel keeps its whole name, its edits are no messages, and the chats that were left are read", async () => {
  const say = (text, subtype) => ({ type: "message", subtype, user: "U1", text, ts: `${asked}.00010${text.length}` });
  const left = { id: 7, messages: [{ date_unixtime: `${told}`, from: "Al", text: "Bye" }] };
  const zip = await zipOf({
    "mpdm-al.ek/2024-03-13.json": [say("Hi"), say("Hj.", "message_changed")],
    "result.json": { left_chats: { list: [left] } },
    "z.txt": "[LINE] Chat history with Bo",
  });
  expect((await imported(zip)).map(({ session, text }) => `${session} ${text}`)).toEqual(["mpdm-al.ek Hi", "7 Bye"]);
});

test.each([
  `time,user,text\n${asked},al,Skis\n${asked + 3_600},bo,Rows`,
  "user,text\nal,Skis\nbo,Rows",
  `time,user,chat_id,message\n${asked},al,1,Skis\n${asked + 60},bo,2,Rows`,
  `time,user,message,response\n${asked},al,Skis,Good\n${asked + 60},bo,Rows,Good`,
  `time,owner,message\n${asked},al,Skis\n${asked + 60},bo,Rows`,
])("the users of %j do not talk to each other, and are its owners", async (content) => {
  const { memory } = await openEmbedded();
  await memory.import(bytesOf(content), ANA);
  expect([await listed(memory.space("ana:al")), await listed(memory.space("ana:bo"))]).toEqual([["Skis"], ["Rows"]]);
});

test.each([
  [["System ", " ＵＳＥＲ.", "Assistant\u00a0"].map((role) => ({ role, content: "Hi" }))],
  [["Human ", " AI"].map((type) => ({ type, data: { content: "Hi" } }))],
  [[" User", "ASSISTANT "].map((role) => ({ role, text: "Hi" }))],
])("the roles of %j are read whatever their case and padding", async (content) => {
  expect((await imported(content)).map(({ role }) => role)).toEqual(["user", "assistant"]);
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
  ['"13/03/2024"," 09:15 - Bo: Hello"\n'.repeat(3), /looks like a chat of an unknown form/],
  ["Conversation: Bo\n\nFrom: You\nType: outgoing\n\nHello", /looks like a Signal chat/],
  ["[LINE] Chat history with Bo\n09:15\tBo\tHello", /looks like a LINE chat/],
  ["Bo, [13.03.2024 09:15]\nHello\n\n".repeat(2), /copied from Telegram/],
  ["date,user,message\n2024-03-13,al,Skis\n2024-03-20,bo,Rows", /row 2: it may be a chat.*speaker.*owner/],
  [`time,user,text\n${asked},al,Hi\n${asked + 60},bo,Hi\n${asked + 90},al,Bye`, /may be a chat/],
  [`time,user_id,username,message\n${asked},1,al,Hi\n${asked + 60},2,bo,Hi`, /may be a chat/],
  [`time,user,text\n${asked},al,Any allergies?\n${asked + 60},bo,I am diabetic`, /may be a chat/],
  ["user,conversation_id,text\nal,1,Any allergies?\nbo,1,I am diabetic", /may be a chat/],
  ...[
    "09:15:02\t From  Bo  to  Everyone : Hello\n",
    "09:15:02 From Bo to Everyone:\r\n\tHello\r\n",
    "09:15:02 Guest1:\tHello\n",
    "[09:15] <bo> Hello\n*** al has joined\n",
    "09:15 < bo> Hello\n",
    "2024-03-13 09:15:02\tbo\tHello\n",
    `${asked}\nbo\nHello\n\n`,
  ].map((message) => [message.repeat(3), /looks like a chat of an unknown form/]),
  [`[{ "author_id": 431090838022651915, "text": "Hi", "created_at": "${ASKED}" }]`, /speaker's id.*in quotes/],
  [[{ message: JSON.stringify({ type: "human", data: { content: "Hi" } }) }], /whole message as JSON/],
  [{ 17: ["Likes tea"], 18: ["Likes rye"] }, /keys such as "17", which may be users.*user_id/],
  [{ al: { recent: [{ memory: "Skis" }] } }, /keys such as "al"/],
  [[{ playerId: 1, description: "Skis" }], /fields such as "playerId", "description"/],
  ["text,user,user_id\nSkis,Sam,1\nRows,Sam,2", /row 3: "Sam".*two people/],
  ["text,user_id,tenant_id\nSkis,1,a\nRows,1,b", /two people/],
  [`${"=".repeat(62)}\nGuild: Crew\n`, /looks like a Discord chat.*as JSON/],
  ['<!DOCTYPE html><html><div class="chatlog">', /as HTML.*as JSON/],
])("%j is refused, with the cause and the way out", async (content, message) => {
  await expect(imported(content)).rejects.toMatchObject(failure("invalid", message));
});

test("a phone's texts are a chat for each number, and those that were sent are its user's", async () => {
  const texts = `address,date,type,body\n+15550100,${asked}000,2,Any allergies?\n+15550100,${told}000,1,I am diabetic\nBANK,${told}000,1,Paid`;
  expect((await imported(texts)).map(({ kind, session, speaker }) => [kind, session, speaker])).toEqual([
    ["episodic", "+15550100", "Me"],
    ["episodic", "+15550100", "+15550100"],
    ["episodic", "BANK", "BANK"],
  ]);
});

test("a timetable is a note", async () => {
  const { memory } = await openEmbedded();
  const dir = folderOf({ "day.txt": "09:00 Standup: Al\n10:00 Review: Bo\n12:00 Lunch: all\n" });
  expect((await memory.import(dir, ANA)).formats).toEqual(["markdown"]);
});

test("a notice with a colon in its brackets has no speaker", async () => {
  const log = "[2024-03-13 09:15:00] bo, quitting. (Quit: Bye)\n[2024-03-13 21:16:00] Al (work): Hello (again: hi)";
  expect(turnsOf(await imported(log, UTC))).toEqual([["episodic", "Al (work)", TOLD, "Hello (again: hi)"]]);
});

test.each(["Date_created", "sendAt", "posted_on"])("%s dates a message, a turn and a fact", async (column) => {
  for (const other of ["sender", "role", "topic"]) {
    const [{ validFrom }] = await imported(`${other},text,${column}\nuser,Hello,${ASKED}`);
    expect(validFrom).toBe(ASKED);
  }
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
