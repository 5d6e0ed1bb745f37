import { NEVER } from "@annalist/core";
import type { SearchChange } from "@annalist/engine";
import { type Document, type Indexed, indexed, phaseOf } from "./points.ts";

/** A document, as far as a change to it needs to know. */
export type Tracked = Omit<Document, "entry"> & { entry: Pick<Indexed, "early"> };

export interface Folded {
  added: Document[];
  /** Those that changed after the revision that added them, here or earlier. */
  changed: Set<Tracked>;
  uses: { used: string; revision: number }[];
  /** The places of documents whose content was erased before it could be read. */
  blanks: { id: string; revision: number }[];
}

/** Works out the documents that changes leave, from each memory's latest document as of the revision `from`. */
export function fold(stored: Tracked[], from: number, changes: SearchChange[]): Folded {
  const latest = new Map(stored.map((document) => [document.id, rewound(document, from)]));
  const folded: Folded = { added: [], changed: new Set(), uses: [], blanks: [] };
  const endPhase = (document: Tracked, revision: number): void => {
    const phase = document.phases.at(-1);
    if (phase?.until === NEVER) phase.until = revision;
    document.stamp = revision;
    if (revision > document.revision) folded.changed.add(document);
  };

  for (const { revision, id, entry, spans = [], purge, used = [] } of changes) {
    if (purge && spans.length > 0) folded.blanks.push({ id, revision });
    const before = latest.get(id);
    if (before && entry !== undefined) endPhase(before, revision);
    if (entry) {
      if (before) before.next = revision;
      const joins = before?.place === undefined && entry.early ? entry.session : undefined;
      const place = joins === undefined ? before?.place : revision;
      const document = { id, revision, stamp: revision, next: NEVER, phases: [], entry: indexed(entry), place, joins };
      folded.added.push(document);
      latest.set(id, document);
    }
    for (const span of spans) {
      const document = latest.get(span.id);
      if (!document || (document.phases.at(-1)?.until ?? NEVER) !== NEVER) continue;
      endPhase(document, revision);
      document.phases.push(phaseOf(span, document.entry.early, revision));
    }
    for (const id of used) if (latest.has(id)) folded.uses.push({ used: id, revision });
  }
  return folded;
}

/** Another process may have taken the document further already. */
function rewound(document: Tracked, revision: number): Tracked {
  const phases = document.phases
    .filter(({ since }) => since <= revision)
    .map((phase) => (phase.until > revision ? { ...phase, until: NEVER } : phase));
  return { ...document, phases, next: NEVER };
}
