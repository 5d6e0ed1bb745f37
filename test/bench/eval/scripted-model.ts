import type { LanguageModel } from "annalist";
import type { Story } from "./story.ts";

type Item = { id: string; text: string };

/**
 * Answers each exchange with the story's own operations, from nothing but what the prompt shows. Asked for a summary, it
 * quotes every line, which is the worst case for outdated and forgotten values.
 */
export function scriptedModel(stories: Story[]): LanguageModel {
  const exchanges = stories.flatMap(({ sessions }) => sessions.flat());
  return {
    id: "scripted",
    async complete(messages, { schema }) {
      const prompt = messages.at(-1)?.content ?? "";
      if (!schema) return prompt.match(/(?<=^> ).*/gm)?.join(" ") ?? "";
      const { known, earlier, turns }: Record<"known" | "earlier" | "turns", Item[]> = JSON.parse(prompt);
      const [, , ...script] =
        exchanges.find(([user, reply]) => user === turns[0]?.text && reply === turns[1]?.text) ?? [];
      const question = earlier.slice(-1).filter(({ text }) => text.endsWith("?"));
      const sources = [...question, ...turns].map(({ id }) => id);
      const operations = script.map((operation) => ({
        ...operation,
        sources,
        id: "of" in operation ? known.find(({ text }) => text.includes(operation.of))?.id : undefined,
      }));
      return JSON.stringify({ operations });
    },
  };
}
