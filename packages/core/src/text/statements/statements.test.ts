import { describe, expect, test } from "vitest";
import { outdatedBy, statementsIn } from "./index.ts";

const outdates = (earlier, later, isRare = () => true) =>
  outdatedBy(statementsIn(later), statementsIn(earlier), isRare).length > 0;
const lastingIn = (text) => statementsIn(text).flatMap(({ lasts }) => lasts ?? []);

describe("a later turn", () => {
  test.each([
    ["I live in Leeds, near the river.", "we moved to Bristol last week"],
    ["My flat is in Lisbon.", "I'm based in Porto these days."],
    ["I work at Acme.", "I just started a new job at Initech!"],
    ["I teach history at a school.", "Got laid off on Friday."],
    ["I'm vegetarian.", "I've started eating meat again."],
    ["My favourite colour is blue.", "My favourite colour is green."],
    ["The budget is $500.", "The budget is now $700."],
    ["My dentist appointment is on Tuesday.", "I had to reschedule my dentist appointment for Friday."],
    ["I love sushi.", "I hate sushi."],
    ["I really like Jane Austen's novels.", "I used to love Jane Austen, but lately I'm into Tolstoy."],
    ["I used to hate olives, but now I love them.", "I don't enjoy olives any more."],
    ["I'm allergic to eggs.", "I'm no longer allergic to eggs."],
    ["I smoke a pipe.", "I quit smoking."],
    ["I drive a Honda Civic.", "Sold the Civic to my cousin."],
    ["I need to buy milk.", "I bought milk."],
    ["remind me to call the plumber about the leak", "the leak's fixed"],
    ["I'm reading Dune.", "Finished Dune last night."],
    ["We're going to Crete in June.", "Crete is off."],
    ["I have to send the invoice.", 'Please remove "send invoice" from my to-do list.'],
    ["I have Dad's party coming up.", "I won't be able to make it to Dad's party."],
    ["Ich wohne in Köln.", "Wir sind letzte Woche nach Hamburg gezogen."],
    ["Me gusta el jazz.", "Ya no me gusta el jazz."],
    ["我住在北京。", "我搬到上海了。"],
  ])("outdates %j with %j", (earlier, later) => expect(outdates(earlier, later)).toBe(true));

  test.each([
    ["I have a dog.", "We adopted a second dog."],
    ["I live in Paris.", "I live in Paris, France."],
    ["I live in Paris.", "I'm in Madrid this week."],
    ["I live in Paris.", "I moved to Rome in 2010."],
    ["I live in Paris.", "If I moved to Berlin, what would the rent be?"],
    ["I live in Paris.", "I'm moving to Berlin next year."],
    ["I live in Paris.", "I used to like Paris."],
    ["I live in Paris.", 'She wrote "I moved to Berlin".'],
    ["I love Taylor Swift.", "My daughter has gone off Taylor Swift."],
    ["I like chamber music.", "I used to like country music."],
    ["I love coffee.", "I don't like coffee with sugar."],
    ["I live in Paris.", "I moved to the marketing team."],
    ["I'm lactose intolerant.", "I gave up lactose."],
    ["I'm allergic to penicillin.", "I stopped taking penicillin."],
    ["Please keep your answers short.", "Answer in Spanish from now on."],
    ["I love Dune.", "I finished Dune."],
    ["I quit smoking.", "I no longer smoke."],
    ["I bought a Honda.", "I sold the Honda."],
    ["I need to call Mum.", "I saw Mum yesterday."],
    ["I need to fix the fence.", "I haven't fixed the fence yet."],
    ["I need to meet the deadline.", "The deadline is tight."],
    ["The meeting is now on Friday.", "The meeting is now on Friday."],
  ])("leaves %j after %j", (earlier, later) => expect(outdates(earlier, later)).toBe(false));

  test("goes by one shared word only if that is rare", () => {
    const pair = ["We own a cabin by the lake.", "Sold the cabin to a dentist from Ohio."];
    expect([outdates(...pair), outdates(...pair, () => false)]).toEqual([true, false]);
  });
});

test.each([
  ["I can't eat gluten", "constraint"],
  ["My son has a severe peanut allergy.", "constraint"],
  ["As a vegan, what can I order?", "constraint"],
  ["Ich bin allergisch gegen Nüsse.", "constraint"],
  ["У меня аллергия на орехи.", "constraint"],
  ["Please keep your answers short.", "instruction"],
  ["Never use emojis.", "instruction"],
  ["Always run the linter before committing.", "instruction"],
  ["Never push to main.", "instruction"],
  ["Remember to always update the changelog.", "instruction"],
  ["You must never edit the generated files.", "instruction"],
  ["I'm a nurse.", "trait"],
  ["I go swimming every morning.", "trait"],
  ["I'm not a fan of opera.", "taste"],
  ["I find group classes intimidating.", "taste"],
  ["I despise early mornings.", "taste"],
  ["Horror films give me nightmares.", "taste"],
])("%j lasts, as a %s", (text, lasts) => expect(lastingIn(text)).toEqual([lasts]));

test.each([
  "I love that!",
  "Never mind.",
  "Never tested it.",
  "Run the linter.",
  "I love it, thanks.",
  "I like how you put it.",
  "I'm a bit confused.",
  "I have a question.",
  "I don't like rain today.",
  "I love how he directs.",
  "Do I like olives?",
  "Translate this into French: I am allergic to nuts.",
  "```\n// I always use tabs\n```",
  "He said “I am vegan”.",
  "We'll keep going and never give up.",
])("%j says nothing that lasts", (text) => expect(lastingIn(text)).toEqual([]));

test("a long text costs no more than its opening", () => {
  expect(statementsIn(`${"I like tea. ".repeat(10_000)}I like jazz.`)).toHaveLength(12);
});
