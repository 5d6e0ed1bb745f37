import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { AnnalistError, type ExportRequest } from "@annalist/core";
import { counted, type TransferContext } from "@annalist/engine";
import { type Counts, HEADER, type Section } from "./format.ts";

/** The text of an archive, a page at a time. A damaged log ends it with an error, never with a manifest. */
export async function* writeArchive(
  store: TransferContext,
  spaces: string[],
  boundsOf: (space: string) => Pick<ExportRequest, "asOf" | "since">,
): AsyncGenerator<string> {
  // Held back until the first page, so that a bad request fails before any output.
  let text = line(HEADER);
  const manifest: Counts = { spaces: 0, events: 0, erased: 0 };
  for (const space of counted(spaces, "Exporting spaces", store.progress)) {
    await yieldToEventLoop();
    const { asOf, since } = boundsOf(space);
    const head = await store.positionAt(space, (await store.snapshot(space, asOf)).revision);
    const base = await store.positionAt(space, (await store.snapshot(space, since ?? 0, "since")).revision);
    if (base.revision > head.revision) throw new AnnalistError("invalid", "since: must not be later than asOf");
    if (base.revision === head.revision) continue;
    text += line({ section: space, base, head } satisfies Section);
    manifest.spaces++;

    for await (const page of store.read(space, base, head.revision)) {
      for (const { sealed, ...event } of page) {
        text += line(event);
        manifest.events++;
        if (event.payload === null) manifest.erased++;
      }
      const done = (page.at(-1) ?? base).revision - base.revision;
      store.progress({ task: `Exporting ${space}`, done, total: head.revision - base.revision });
      yield text;
      text = "";
    }
  }
  yield text + line({ manifest });
}

function line(data: object): string {
  return `${JSON.stringify(data)}\n`;
}
