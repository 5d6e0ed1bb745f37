import type { ExportOptions } from "@annalist/client";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Fields } from "../form.tsx";
import type { Here } from "../here.ts";
import { dayOf, numeral } from "../wording.ts";
import { Dialog } from "./dialog.tsx";

const FORMATS = {
  archive: ["jsonl", "Archive", "every event, verifiable, for import anywhere"],
  json: ["json", "JSON", "the memories that held"],
  csv: ["csv", "CSV", "the same, for a spreadsheet"],
  markdown: ["md", "Markdown", "the same, for reading"],
  avro: ["avro", "Avro", "the same, for a data pipeline"],
} satisfies Partial<Record<NonNullable<ExportOptions["format"]>, string[]>>;

export function Export({ store, space, address, when: { asOf, validAt } }: Here): VNode {
  const [megabytes, setMegabytes] = useState(0);
  const closings = useRef(0);

  async function download(fields: Fields): Promise<void> {
    const format = fields.format as keyof typeof FORMATS;
    const opening = closings.current;
    // A URL carries a revision or a time, not both. Which memories held depends on the time too, since they expire.
    const point = format === "archive" ? { asOf: asOf.revision } : { asOf: address.asOf || asOf.at, validAt };
    // Blobs, which a browser can keep on disk. The file is offered only once it is whole.
    const parts: Blob[] = [];
    let bytes = 0;
    for await (const chunk of store.export({ space: space.name, format, ...point })) {
      if (closings.current !== opening) return;
      parts.push(new Blob([chunk as BlobPart]));
      bytes += chunk.length;
      setMegabytes(Math.floor(bytes / 1e6));
    }
    const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
    const download = `${space.name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60)}-r${asOf.revision}.${FORMATS[format][0]}`;
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  function closed(): void {
    closings.current++;
    setMegabytes(0);
  }
  return (
    <Dialog
      opener="Export"
      title={`Export as of revision ${numeral(asOf.revision)}`}
      verb="Download"
      submit={download}
      onClose={closed}
    >
      <fieldset>
        <legend>Format</legend>
        {Object.entries(FORMATS).map(([format, [, title, holds]]) => (
          <label key={format} class="choice">
            <input type="radio" name="format" value={format} defaultChecked={format === "archive"} />
            <span>
              {title} <span class="muted">– {holds}</span>
            </span>
          </label>
        ))}
      </fieldset>
      <p class="muted small" role="status">
        {megabytes > 0
          ? `${numeral(megabytes)} MB so far`
          : `What has been erased is left out. ${validAt ? `All but an archive hold what was true on ${dayOf(validAt)}.` : ""}`}
      </p>
    </Dialog>
  );
}
