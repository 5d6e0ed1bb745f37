import { spellingOf } from "../field-schemas.ts";

// A chatbot's log often has a row for each exchange, with one column for what the user said and one for the answer.

const ASKED = /^(user|human)(input|message|query|prompt|question|text)$/;
const ANSWERED =
  /^(ai|bot|chatbot|assistant|model|llm)(output|message|text)$|^(ai|bot|chatbot|assistant|model|llm)?(response|reply|answer)$/;

type Cells = [string, unknown][];

export function namesAnswer(column: string): boolean {
  return ANSWERED.test(spellingOf(column));
}

export function namesExchange(columns: string[]): boolean {
  return [ASKED, ANSWERED].every((name) => columns.some((it) => name.test(spellingOf(it))));
}

/** The two rows, each with a role and a text, that say what a row of an exchange does. */
export function turnsOfExchange(cells: Cells): Cells[] {
  const [asked, answered] = [ASKED, ANSWERED].map((name) => cells.find(([it]) => name.test(spellingOf(it))));
  const rest = cells.filter((it) => it !== asked && it !== answered);
  // Two turns cannot go by one id.
  const shared = rest.map(([name, value]): Cells[0] => [spellingOf(name) === "id" ? "exchange" : name, value]);
  return Object.entries({ user: asked?.[1], assistant: answered?.[1] }).map(([role, text]) => [
    ...Object.entries({ role, text }),
    ...shared,
  ]);
}
