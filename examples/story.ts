// What `npm start` runs: a short story about an invented user, on a real store.

import { createWriteStream, rmSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { openMemory, type Space, verifyArchive } from "annalist";

const dir = ".annalist-demo";
const archive = join(dir, "ana-at-first.jsonl");
rmSync(dir, { recursive: true, force: true });

const step = (title: string): void => console.log(`\n${title}`);
const say = (label: string, answer: unknown): void => console.log(`  ${label.padEnd(44)} ${answer}`);
async function ask(space: Space, query: string, label: string, when?: Parameters<Space["recall"]>[1]): Promise<void> {
  const { hits } = await space.recall(query, { limit: 1, ...when });
  say(`"${query}" ${label}`, hits[0]?.memory.text ?? "(nothing found)");
}

const memory = await openMemory({ dir, waitMs: Infinity });
const ana = memory.space("acme:user:ana");

step("1. The chat loop: store what is said, and get a context for the model's next prompt.");
const messages = [
  { role: "user", content: "I am training for a marathon in April, and my left knee hurts." },
  { role: "assistant", content: "Sorry to hear that. Keep your runs short this week." },
];
await ana.observe({ session: "monday", messages });
for (const { role, content } of messages) console.log(`  ${role}: ${content}`);
const question = "Which sport should I do this weekend?";
console.log(`\n  Days later she asks "${question}", and the model would be given:\n`);
console.log((await ana.context(question, { session: "friday" })).text.replace(/^/gm, "  "));

step("2. The agent learns some facts about Ana.");
await ana.remember({ key: "city", text: "Lives in Paris", validFrom: "2021-09-01" }, { actor: "support-bot" });
await ana.remember({ text: "Has a beagle called Miso" });
const allergy = await ana.remember({ text: "Allergic to almonds" });
const passport = await ana.remember({ text: "Passport number is X0000000" });
const atFirst = passport.revision;
for (const { revision, text } of (await ana.list({ kind: "semantic" })).memories) say(`revision ${revision}`, text);

step("3. She moves, one fact turns out to be wrong, and one must not be kept.");
const move = { key: "city", text: "Lives in Berlin", validFrom: "2024-03-01" };
say(move.text, (await ana.remember(move, { actor: "support-bot", reason: "she moved" })).outcome);
const correction = { text: "Allergic to peanuts" };
say(correction.text, (await ana.revise(allergy.id, correction, { reason: "misheard" })).outcome);
say("The passport number", `${(await ana.erase(passport.id, { reason: "she asked" })).erased} erased`);

step("4. Recall, now and in the past.");
await ask(ana, "where does she live?", "now");
await ask(ana, "where does she live?", `as of revision ${atFirst}`, { asOf: atFirst });
await ask(ana, "where does she live?", "valid in 2022", { validAt: "2022-06-01" });
await ask(ana, "allergic to what?", "now");
await ask(ana, "allergic to what?", `as of revision ${atFirst}`, { asOf: atFirst });
await ask(ana, "does she own a dog?", "now");
say(`The passport number as of revision ${atFirst}`, (await ana.get(passport.id, { asOf: atFirst }))?.text ?? "(gone)");

step("5. The history of her city, and of her allergy.");
for (const subject of [{ key: "city" }, allergy.id]) {
  for (const { revision, type, reason, memory: then } of (await ana.history(subject)).changes) {
    say(`revision ${revision}: ${type}${reason ? ` (${reason})` : ""}`, then?.text);
  }
}

step(`6. An export as of revision ${atFirst} goes into a second store.`);
await pipeline(memory.export({ space: ana.name, asOf: atFirst }), createWriteStream(archive));
say("The archive verifies", (await verifyArchive(archive)).ok);
const copy = await openMemory({ dir: join(dir, "copy"), embedder: "none" });
say("Events imported", (await copy.import(archive)).imported);
const { memories } = await copy.space(ana.name).list({ kind: "semantic" });
say("The second store knows", memories.map(({ text }) => text).join("; "));
const { ok, head } = await copy.space(ana.name).verify();
say("It verifies", ok);
say("Its head is in the first store's chain", (await ana.verify({ head })).ok);
await Promise.all([copy.close(), memory.close()]);

step("Explore the store:");
for (const command of [
  `list ${ana.name}`,
  `recall ${ana.name} "where does she live?" --as-of ${atFirst}`,
  `history ${ana.name} --key city`,
  `conversation ${ana.name} monday`,
  `events ${ana.name}`,
  "verify",
]) {
  console.log(`  npx annalist ${command} --dir ${dir}`);
}

step(
  "To open the console, serve the store. Then go to http://127.0.0.1:7410, and sign in with the token that this prints:",
);
console.log(`  npx annalist serve --dir ${dir}`);
