const NAMES = "(?:seed:)?think|thinking|thought|reasoning";
const OPEN = String.raw`(?:<(?:${NAMES})>|\[THINK\])`;
const CLOSE = String.raw`(?:</(?:${NAMES})>|\[/THINK\])`;

const MARKUP = new RegExp(
  [
    // A tag in a string or a code span is only spoken of, and so is an unclosed one in the middle of a sentence.
    String.raw`(?<quoted>"(?:[^"\\\n]|\\.)*"|\x60[^\x60\n]*\x60)`,
    `${OPEN}.*?${CLOSE}`,
    `(?<unclosed>(?<! )${OPEN})`,
    // Some chat templates put the opening tag in the prompt.
    `(?<unopened>${CLOSE})`,
  ].join("|"),
  "gs",
);

/** A reply without the reasoning that a model wrote into it. It throws if there is no finished answer. */
export function answerIn(reply: string): string {
  const text = reply.trim();
  let [answer, from] = ["", 0];
  for (const { 0: found, index, groups } of text.matchAll(MARKUP)) {
    if (groups?.quoted) continue;
    if (groups?.unclosed) throw new Error("the language model's reply ends in the middle of its reasoning");
    answer = groups?.unopened ? "" : answer + text.slice(from, index);
    from = index + found.length;
  }
  answer = (answer + text.slice(from)).trim();
  if (!answer) throw new Error("the language model's answer is empty");
  return answer;
}
