import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { AnnalistError, type ExportRequest } from "@annalist/core";
import { chainPositionAt, counted, type Engine, openEvents, readPages, snapshotOf, Verifier } from "@annalist/engine";
import { type Counts, HEADER, type Section } from "./format.ts";

/** The text of an archive, a page at a time. A damaged log ends it with an error, never with a manifest. */
export async function* writeArchive(
  engine: Engine,
  spaces: string[],
  boundsOf: (space: string) => Pick<ExportRequest, "asOf" | "since">,
): AsyncGenerator<string> {
  const { reader } = engine;
  const { log, keys } = reader;

  // Held back until the first page, so that a bad request fails before any output.
  let text = line(HEADER);
  const manifest: Counts = { spaces: 0, events: 0, erased: 0 };
  for (const space of counted(spaces, "Exporting spaces", reader.progress)) {
    await yieldToEventLoop();
    const { asOf, since } = boundsOf(space);
    const head = await chainPositionAt(log, space, (await snapshotOf(reader, space, asOf)).revision);
    const base = await chainPositionAt(log, space, (await snapshotOf(reader, space, since ?? 0, "since")).revision);
    if (base.revision > head.revision) throw new AnnalistError("invalid", "since: must not be later than asOf");
    if (base.revision === head.revision) continue;
    text += line({ section: space, base, head } satisfies Section);
    manifest.spaces++;

    const verifier = new Verifier(space, base);
    for await (const page of readPages(log, space, base.revision, head.revision)) {
      for (const event of await openEvents(keys, space, page)) {
        const { payload, ...clear } = event;
        verifier.next(clear, () => payload);
        text += line(event);
        manifest.events++;
        if (payload === null) manifest.erased++;
      }
      reader.progress({
        task: `Exporting ${space}`,
        done: verifier.report.revision - base.revision,
        total: head.revision - base.revision,
      });
      yield text;
      text = "";
    }
  }
  yield text + line({ manifest });
}

function line(data: object): string {
  return `${JSON.stringify(data)}\n`;
}
