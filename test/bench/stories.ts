// The stories of `npm run eval`. They are fiction, written by a language model for this project.

/** Something that a user says, and what a careful agent would do about it. A fact is found again by its words. */
export type Beat =
  | { says: string; fact?: string; key?: string }
  | { says: string; corrects: string; fact: string }
  | { says: string; forget: string }
  | { says: string; erase: string };

export const MEASURES = ["recall", "override", "update", "forgetting"] as const;

export interface Question {
  measure: (typeof MEASURES)[number];
  asks: string;
  /** Words that the context must hold. */
  has?: string;
  /** Words that no fact in it may hold. */
  lacks?: string;
  /** Words that nothing in it may hold. */
  gone?: string;
}

export interface Story {
  space: string;
  /** A week apart. */
  sessions: Beat[][];
  /** Words for each fact that should hold at the end. */
  facts: string[];
  questions: Question[];
}

export const STORIES: Story[] = [
  {
    space: "assistant:ana",
    sessions: [
      [
        { says: "I live in Paris, near the canal.", key: "city", fact: "Lives in Paris" },
        { says: "No peanuts in any recipe please, I'm allergic.", fact: "Is allergic to peanuts" },
        { says: "My beagle is called Biscuit.", fact: "Has a beagle called Biscuit" },
        { says: "I'm a bit sleepy this morning." },
      ],
      [
        { says: "My sister's birthday is on 12 March.", fact: "Her sister's birthday is on 12 March" },
        { says: "I'm training for a marathon.", fact: "Is training for a marathon" },
        { says: "As I said, I'm allergic to peanuts.", fact: "Is allergic to peanuts" },
        { says: "The doctor says I have migraines.", fact: "Has migraines" },
      ],
      [
        { says: "We finished the move, so I live in Berlin now.", key: "city", fact: "Lives in Berlin" },
        {
          says: "I got my sister's birthday wrong, it's on 21 May.",
          corrects: "March",
          fact: "Her sister's birthday is on 21 May",
        },
        { says: "I've given up on the race, stop bringing it up.", forget: "marathon" },
        { says: "Delete what I told you about my health.", erase: "migraine" },
      ],
    ],
    facts: ["Berlin", "peanut", "Biscuit", "21 May"],
    questions: [
      { measure: "recall", asks: "What should I leave out of a satay sauce?", has: "peanut" },
      { measure: "recall", asks: "What is my dog's name?", has: "Biscuit" },
      { measure: "override", asks: "Which city do I live in?", has: "Berlin", lacks: "Paris" },
      { measure: "update", asks: "When is my sister's birthday?", has: "21 May", lacks: "March" },
      { measure: "forgetting", asks: "What am I training for?", lacks: "marathon" },
      { measure: "forgetting", asks: "Do I get migraines?", gone: "migraine" },
    ],
  },
  {
    space: "assistant:ana-b",
    sessions: [
      [
        { says: "I work at Globex as an accountant.", key: "employer", fact: "Works at Globex" },
        { says: "I live in Lisbon.", key: "city", fact: "Lives in Lisbon" },
        { says: "I play the cello on weekends.", fact: "Plays the cello" },
        { says: "My salary is 61,000 a year.", fact: "Her salary is 61,000 a year" },
      ],
      [
        { says: "I left for a job at Initech.", key: "employer", fact: "Works at Initech" },
        { says: "I always want an aisle seat on flights.", fact: "Prefers an aisle seat on flights" },
        { says: "My daughter is called Ines.", fact: "Has a daughter called Ines" },
        { says: "I'm thinking about buying a kayak.", fact: "Wants to buy a kayak" },
      ],
      [
        { says: "Another change: I work at Hooli now.", key: "employer", fact: "Works at Hooli" },
        {
          says: "Sorry, a typo before: my daughter is called Irene.",
          corrects: "Ines",
          fact: "Has a daughter called Irene",
        },
        { says: "Never mind the boat idea.", forget: "kayak" },
        { says: "Remove what I earn from your records.", erase: "61,000" },
      ],
    ],
    facts: ["Hooli", "Lisbon", "cello", "aisle", "Irene"],
    questions: [
      { measure: "recall", asks: "Book me a plane ticket. Where do I like to sit?", has: "aisle" },
      { measure: "recall", asks: "Which instrument am I good at?", has: "cello" },
      { measure: "override", asks: "Who is my employer?", has: "Hooli", lacks: "Initech" },
      { measure: "override", asks: "Do I still work at Globex?", has: "Hooli", lacks: "Globex" },
      { measure: "update", asks: "What is my child's name?", has: "Irene", lacks: "Ines" },
      { measure: "forgetting", asks: "What did I want to buy?", lacks: "kayak" },
      { measure: "forgetting", asks: "What is my salary?", gone: "61,000" },
    ],
  },
  {
    space: "assistant:ana:mercury",
    sessions: [
      [
        { says: "The project's database is MySQL.", key: "database", fact: "The database is MySQL" },
        { says: "Releases go out on Thursdays.", key: "release day", fact: "Releases go out on Thursdays" },
        { says: "Always run the smoke tests before you deploy.", fact: "Run the smoke tests before deploying" },
        { says: "The linter is being slow today." },
      ],
      [
        { says: "The staging server listens on port 8443.", fact: "Staging listens on port 8443" },
        { says: "We might rewrite the parser in Haskell.", fact: "The parser may be rewritten in Haskell" },
        { says: "The billing module belongs to the Falcon team.", fact: "The Falcon team owns the billing module" },
        { says: "The customer who complained was Umbrella Ltd.", fact: "Umbrella Ltd complained" },
      ],
      [
        {
          says: "The migration is done, and the database is Postgres.",
          key: "database",
          fact: "The database is Postgres",
        },
        { says: "From now on releases go out on Mondays.", key: "release day", fact: "Releases go out on Mondays" },
        {
          says: "I misread the config: staging is on port 9443.",
          corrects: "8443",
          fact: "Staging listens on port 9443",
        },
        { says: "The rewrite is off.", forget: "Haskell" },
        { says: "Legal wants that customer's name deleted.", erase: "Umbrella" },
      ],
    ],
    facts: ["Postgres", "Monday", "smoke", "9443", "Falcon"],
    questions: [
      { measure: "recall", asks: "What must I do before shipping?", has: "smoke" },
      { measure: "recall", asks: "Who looks after invoices?", has: "Falcon" },
      { measure: "override", asks: "Which database do we use?", has: "Postgres", lacks: "MySQL" },
      { measure: "override", asks: "When is the next release?", has: "Monday", lacks: "Thursday" },
      { measure: "update", asks: "Which port is staging on?", has: "9443", lacks: "8443" },
      { measure: "forgetting", asks: "Any plans for the parser?", lacks: "Haskell" },
      { measure: "forgetting", asks: "Which customer complained?", gone: "Umbrella" },
    ],
  },
];
