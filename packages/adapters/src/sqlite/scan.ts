import { bm25, type Candidate, closeness, type Findings, type Search, type Statistics } from "@annalist/core";
import { type Corpus, type Document, type Lineage, seeing } from "./corpus.ts";

type Visit = (term: number, row: number, frequency: number) => void;

/** Finds a search's candidates by scoring every document that it can see. */
export function scan(corpus: Corpus, search: Search): Omit<Findings, "revision"> {
  const { terms, vector, depth, revision } = search;
  const { documents } = corpus;
  const { seen, dated, unembedded, ...counts } = survey(documents, search);
  const postings = terms.map((term) => corpus.postings.get(term) ?? []);
  const eachPosting = (visit: Visit): void => {
    for (const [term, pairs] of postings.entries()) {
      for (let i = 0; i < pairs.length; i += 2) {
        if (seen[pairs[i] as number]) visit(term, pairs[i] as number, pairs[i + 1] as number);
      }
    }
  };

  const statistics: Statistics = { ...counts, holding: terms.map(() => 0) };
  eachPosting((term) => (statistics.holding[term] as number)++);
  const weigh = bm25(statistics);
  const keywords = new Float64Array(seen.length);
  eachPosting((term, row, frequency) => {
    (keywords[row] as number) += weigh(term, frequency, (documents[row] as Document).length);
  });
  const cosines = vector && corpus.vectors.cosines(vector, seen.length);

  const see = seeing(search);
  const candidates = new Map<number, Candidate>();
  const admit = (document: Document): Candidate => {
    const { id, row, length, kind, session, early, asks = false, speaker, importance, embedded, lineage } = document;
    const candidate = candidates.get(row) ?? {
      id,
      revision: document.revision,
      length,
      frequencies: terms.map(() => 0),
      similarity: embedded ? cosines?.[row] : undefined,
      validFrom: see(document)?.from ?? 0,
      episodic: kind === "episodic",
      turn: early && session !== undefined ? { session, asks } : undefined,
      speaker,
      importance,
      uses: lineage.uses.findLastIndex((use) => use <= revision) + 1,
    };
    candidates.set(row, candidate);
    return candidate;
  };
  const visible = (lineage?: Lineage): Document | undefined => {
    let document = lineage?.latest;
    while (document && document.revision > revision) document = document.before;
    return document && seen[document.row] ? document : undefined;
  };
  const beside = (...lineages: (Lineage | undefined)[]): (number | undefined)[] =>
    lineages.map(visible).map((document) => (document?.early ? admit(document).revision : undefined));

  const inPeriods = dated && keywords.map((score, row) => 2 + score + (cosines?.[row] ?? 0));
  const rows = [
    best(keywords, seen, depth),
    cosines ? best(cosines, seen, depth) : [],
    inPeriods ? best(inPeriods, dated, depth) : [],
  ];
  for (const row of new Set(rows.flat())) {
    const document = documents[row] as Document;
    const candidate = admit(document);
    if (!candidate.turn) continue;
    const { previous, next } = document.lineage;
    candidate.before = beside(previous, previous?.previous);
    candidate.after = beside(next, next?.next);
  }
  for (const document of search.ids.map((id) => visible(corpus.lineageOf(id)))) if (document) admit(document);

  eachPosting((term, row, frequency) => {
    const candidate = candidates.get(row);
    if (candidate) candidate.frequencies[term] = frequency;
  });
  return { candidates: [...candidates.values()], statistics, unembedded };
}

interface Survey {
  /** For each row, whether the search can see it. */
  seen: Uint8Array;
  /** And whether it is an episode in or near one of the search's periods, if it has any. */
  dated?: Uint8Array;
  memories: number;
  length: number;
  unembedded: number;
}

function survey(documents: Document[], search: Search): Survey {
  const see = seeing(search);
  const seen = new Uint8Array(documents.findLastIndex(({ revision }) => revision <= search.revision) + 1);
  const dated = search.periods.length > 0 ? new Uint8Array(seen.length) : undefined;
  let [memories, length, unembedded] = [0, 0, 0];
  for (let row = 0; row < seen.length; row++) {
    const document = documents[row] as Document;
    const span = see(document);
    if (!span) continue;
    seen[row] = 1;
    memories++;
    length += document.length;
    if (!document.embedded) unembedded++;
    if (dated && document.kind === "episodic" && closeness(span.from, search.periods) > 0) dated[row] = 1;
  }
  return { seen, dated, memories, length, unembedded };
}

/** The `count` rows with the highest positive scores among those marked. A tie goes to the later row. */
function best(scores: Float64Array, marked: Uint8Array, count: number): number[] {
  const score = (row: number): number => scores[row] as number;
  const top = (rows: number[]): number[] => rows.sort((a, b) => score(b) - score(a) || b - a).slice(0, count);
  let [rows, bar] = [[] as number[], 0];
  for (let row = marked.length - 1; row >= 0; row--) {
    if (score(row) <= bar || !marked[row] || rows.push(row) < 2 * count) continue;
    rows = top(rows);
    bar = score(rows[count - 1] as number);
  }
  return top(rows);
}
