import { Outline } from "./outline.ts";

const NEWLINE = 0x0a;

/** Splits a stream into lines of JSON. Of a line that is longer than `maxBytes`, it keeps only an outline. */
export async function* linesOf(input: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<string | Outline> {
  let held: Buffer[] = [];
  let bytes = 0;
  let outline: Outline | undefined;

  function add(part: Buffer): void {
    held.push(part);
    bytes += part.length;
    if (bytes <= maxBytes) return;
    outline ??= new Outline();
    for (const dropped of held.splice(0)) outline.add(dropped);
  }

  function take(): string | Outline {
    const line = outline ?? Buffer.concat(held).toString();
    [held, bytes, outline] = [[], 0, undefined];
    return line;
  }

  for await (let chunk of input) {
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
      add(chunk.subarray(0, end));
      yield take();
      chunk = chunk.subarray(end + 1);
    }
    add(chunk);
  }
  if (bytes > 0) yield take();
}
