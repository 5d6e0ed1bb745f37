// A chat application's work for one turn, when it sends its whole history each time.

import type { Space } from "annalist";
import { sentence } from "../sample.ts";
import { judge, open, race, report } from "./rig.ts";

const ROUNDS = 20;

/** Gives what takes the next turn of a chat that is about `length` turns long while it is timed. */
async function chatOf(space: Space, length: number): Promise<() => Promise<void>> {
  const session = "chat";
  const turnAt = (index: number): { role: string; content: string } =>
    index % 2 === 0
      ? { role: "user", content: `I like ${sentence(index)}. What about ${sentence(-index - 1)}?` }
      : { role: "assistant", content: `${sentence(index)}. ${sentence(-index - 1)}.` };
  const messages = Array.from({ length: length - ROUNDS }, (_, index) => turnAt(index));
  await space.observe({ session, messages });
  return async () => {
    const [asked, answered] = [turnAt(messages.length), turnAt(messages.length + 1)];
    await space.context(asked.content, { session });
    messages.push(asked, answered);
    await space.observe({ session, messages });
  };
}

export async function chat(): Promise<void> {
  const memory = await open();
  await race(ROUNDS, { warm: await chatOf(memory.space("warm"), 100) });
  const chats = {
    "turn 100": await chatOf(memory.space("a"), 100),
    "turn 1,000": await chatOf(memory.space("b"), 1000),
  };
  await memory.catchUp();
  const times = await race(ROUNDS, chats);
  report("A context, and then the whole history observed", times, "ms");
  judge("turn 1,000 against turn 100", times["turn 1,000"] / times["turn 100"], { most: 1.5 });
  await memory.close();
}
