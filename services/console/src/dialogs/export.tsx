import type { ExportOptions, RemoteStore } from "@annalist/client";
import { isUnavailable } from "@annalist/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Fields } from "../form.tsx";
import type { Here, Visit } from "../here.ts";
import { numeral, timeOf } from "../wording.ts";
import { Dialog, Opener } from "./dialog.tsx";

const FORMATS = {
  archive: ["jsonl", "Archive", "every event, verifiable, for import anywhere"],
  json: ["json", "JSON", "the memories"],
  csv: ["csv", "CSV", "the same, for a spreadsheet"],
  markdown: ["md", "Markdown", "the same, for reading"],
  avro: ["avro", "Avro", "the same, for a data pipeline"],
} satisfies Partial<Record<NonNullable<ExportOptions["format"]>, string[]>>;

const BROKEN_OFF =
  "The export broke off, and nothing was saved. Either the connection was lost, or a space is damaged, which verifying shows.";

export function ExportSpace({ store, space, address, when: { asOf, validAt } }: Here): VNode {
  return (
    <Opener label="Export">
      <ExportDialog
        store={store}
        title={`Export as of revision ${numeral(asOf.revision)}`}
        name={`${space.name.slice(0, 60)}-r${asOf.revision}`}
        note={`All but an archive have only the memories that held${validAt ? ` at ${timeOf(validAt)}` : ""}.`}
        archive={{ space: space.name, asOf: asOf.revision }}
        // A URL carries a revision or a time, not both. Which memories held depends on the time too, since they expire.
        others={{ space: space.name, asOf: /^\d+$/.test(address.asOf ?? "") ? asOf.revision : asOf.at, validAt }}
      />
    </Opener>
  );
}

export function ExportPrefix({ store, address: { prefix } }: Visit): VNode {
  return (
    <Opener label="Export everything">
      <ExportDialog
        store={store}
        title="Export everything that is held"
        name={prefix?.slice(0, 60) ?? "annalist"}
        note="Superseded, forgotten and expired memories are included. Only an archive also has earlier versions and reasons."
        archive={{ prefix }}
        others={{ prefix, status: "all" }}
      />
    </Opener>
  );
}

interface Props {
  store: RemoteStore;
  title: string;
  /** What the file's name is made from. */
  name: string;
  note: string;
  /** The options for an archive, and for the other formats. */
  archive: ExportOptions;
  others: ExportOptions;
}

function ExportDialog({ store, title, name, note, archive, others }: Props): VNode {
  const [megabytes, setMegabytes] = useState(0);

  async function download(fields: Fields, isOpen: () => boolean): Promise<void> {
    const format = fields.format as keyof typeof FORMATS;
    // Blobs, which a browser can keep on disk. The file is offered only once it is whole.
    const parts: Blob[] = [];
    let bytes = 0;
    try {
      for await (const chunk of store.export({ format, ...(format === "archive" ? archive : others) })) {
        if (!isOpen()) return;
        parts.push(new Blob([chunk as BlobPart]));
        bytes += chunk.length;
        setMegabytes(Math.floor(bytes / 1e6));
      }
    } catch (cause) {
      // A server that meets damage in the middle of a file can only hang up.
      throw isUnavailable(cause) ? new Error(BROKEN_OFF, { cause }) : cause;
    }
    const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
    const download = `${name.replace(/[^\p{L}\p{N}]+/gu, "-")}.${FORMATS[format][0]}`;
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return (
    <Dialog title={title} verb="Download" submit={download} stoppable>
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
        {megabytes > 0 ? `${numeral(megabytes)} MB so far` : `${note} What has been erased is left out.`}
      </p>
    </Dialog>
  );
}
