import type { ExportOptions, RemoteStore } from "@annalist/client";
import { isUnavailable, limits } from "@annalist/core";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Address } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import type { Fields } from "../form.tsx";
import type { Here, Visit } from "../here.ts";
import { counted, numeral, timeOf } from "../wording.ts";
import { Dialog, Opener } from "./dialog.tsx";
import { Quotes } from "./reach.tsx";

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
  // The filters stay in the address behind other tabs, where the page does not show them.
  const { kind, status } = (address.view ?? "memories") === "memories" ? address : ({} as Address);
  const filters = { kind, status: address.query?.trim() ? undefined : status } as ExportOptions;
  const held = [
    filters.status === "all" ? "all that is held" : `the ${filters.status ?? "current"} memories`,
    kind && `of the kind ${kind}`,
    validAt && `as true at ${timeOf(validAt)}`,
  ];
  return (
    <Opener label="Export">
      <ExportDialog
        store={store}
        title={`Export ${space.name} as of revision ${numeral(asOf.revision)}`}
        name={`${space.name.slice(0, 60)}-r${asOf.revision}`}
        first="archive"
        archive={{ space: space.name, asOf: asOf.revision }}
        // A URL carries a revision or a time, not both. Which memories held depends on the time too, since they expire.
        others={{
          space: space.name,
          asOf: /^\d+$/.test(address.asOf ?? "") ? asOf.revision : asOf.at,
          validAt,
          ...filters,
        }}
      >
        <p>An archive has every event. The other formats have {held.filter(Boolean).join(", ")}.</p>
      </ExportDialog>
    </Opener>
  );
}

export function ExportPrefix({ store, grant, address: { prefix } }: Visit): VNode {
  const whole = grant.prefixes === "all" ? "in all spaces" : "that your token covers";
  return (
    <ExportDialog
      store={store}
      title={`Export everything ${prefix ? `under ${prefix}` : whole}`}
      name={prefix?.slice(0, 60) ?? "annalist"}
      first={prefix ? "json" : "archive"}
      archive={{ prefix }}
      others={{ prefix, status: "all" }}
    >
      <Await answer={useAnswer(() => store.spaces({ prefix, limit: limits.batch }), [])}>
        {({ spaces, cursor }) => (
          <Quotes
            title={`From ${cursor ? "more than " : ""}${counted(spaces.length, "space")}`}
            texts={spaces.map(({ space }) => space)}
          />
        )}
      </Await>
      <p>
        Superseded, forgotten and expired memories are included. JSON and Markdown also have the traced queries, and an
        archive has earlier versions and reasons.
      </p>
    </ExportDialog>
  );
}

interface Props {
  store: RemoteStore;
  title: string;
  /** What the file's name is made from. */
  name: string;
  /** The format that is chosen at first. */
  first: keyof typeof FORMATS;
  /** The options for an archive, and for the other formats. */
  archive: ExportOptions;
  others: ExportOptions;
  /** What the export will have. */
  children: ComponentChildren;
}

function ExportDialog({ store, title, name, first, archive, others, children }: Props): VNode {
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
      {children}
      <fieldset>
        <legend>Format</legend>
        {Object.entries(FORMATS).map(([format, [, title, holds]]) => (
          <label key={format} class="choice">
            <input type="radio" name="format" value={format} defaultChecked={format === first} />
            <span>
              {title} <span class="muted">– {holds}</span>
            </span>
          </label>
        ))}
      </fieldset>
      <p class="muted small" role="status">
        {megabytes > 0 ? `${numeral(megabytes)} MB so far` : "What has been erased is left out."}
      </p>
    </Dialog>
  );
}
