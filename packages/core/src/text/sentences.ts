/** After a line, or after a sentence's closing mark. */
const BOUNDARY = /\n|(?<=[.!?؟])\s|(?<=[。！？])/;
const QUESTION_MARK = /[?？؟]/;

export function sentencesOf(text: string): string[] {
  return text
    .split(BOUNDARY)
    .map((sentence) => sentence.trim())
    .filter(Boolean);
}

export function hasQuestion(text: string): boolean {
  return QUESTION_MARK.test(text);
}

export function isQuestion(sentence: string): boolean {
  return hasQuestion(sentence.slice(-1));
}
