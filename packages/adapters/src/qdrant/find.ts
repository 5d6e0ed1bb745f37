import {
  bm25,
  type Candidate,
  candidateOf,
  datedScore,
  dot,
  inRuns,
  normOf,
  type Search,
  type SearchResult,
  type Statistics,
  similarityOf,
  surroundings,
} from "@annalist/core";
import { splitVectors } from "../stored.ts";
import { best, type Measure, SCORED } from "./best.ts";
import { type Collection, EXACT } from "./collection.ts";
import { anyOf, type Condition, is, visibleIn, within } from "./filters.ts";
import { type Document, sparse } from "./points.ts";

/** How many terms are counted at a time, since each takes a request. */
const COUNTS = 16;

/** Finds a search's candidates. Qdrant filters, counts and ranks, and what it returns is measured again exactly. */
export async function find(
  collection: Collection,
  owned: Condition[],
  search: Search,
): Promise<Omit<SearchResult, "revision">> {
  const visible = [...owned, ...visibleIn(search)];
  const [lengths, holding, embedded] = await Promise.all([
    collection.tally<number>("entry.length", visible),
    countHolding(collection, visible, search.terms),
    collection.count([...visible, { has_vector: "dense" }]),
  ]);
  const statistics = { memories: 0, length: 0, holding };
  for (const [length, count] of lengths) {
    statistics.memories += count;
    statistics.length += length * count;
  }
  const unembedded = statistics.memories - embedded;
  if (statistics.memories === 0) return { candidates: [], statistics, unembedded: 0 };

  const measures = measuresOf(owned, search, statistics, [...lengths.keys()]);
  const tops = await Promise.all(measures.map((it) => best(collection, it, search.depth, statistics.memories)));
  const documents = new Map(tops.flat().map((document) => [document.id, document]));
  const sides = await besideEach(collection, owned, [...documents.values()].filter(isTurn));

  const wanted = [...new Set([...search.ids, ...[...sides.values()].flat(2)])].filter((id) => !documents.has(id));
  const asked = { filter: { must: [...visible, anyOf("id", wanted)] }, limit: wanted.length, with_payload: SCORED };
  for (const { payload } of wanted.length > 0 ? await collection.query<Document>(asked) : []) {
    if (payload.entry.early || search.ids.includes(payload.id)) documents.set(payload.id, payload);
  }
  const counted = [anyOf("used", [...documents.keys()]), within("revision", { lte: search.revision })];
  const uses = await collection.tally<string>("used", [...owned, ...counted]);

  const revisionsOf = (ids: string[]): (number | undefined)[] =>
    [0, 1]
      .map((distance) => documents.get(ids[distance] ?? ""))
      .map((it) => (it?.entry.early ? it.revision : undefined));
  const candidates = [...documents.values()].map((document): Candidate => {
    const { id, revision, phases, entry } = document;
    const [before, after] = sides.get(id)?.map(revisionsOf) ?? [];
    return candidateOf(entry, {
      id,
      revision,
      length: entry.length,
      frequencies: frequenciesOf(document, search),
      cosines: cosinesOf(document, search),
      validFrom: phases.findLast(({ since }) => since <= search.revision)?.from ?? 0,
      before,
      after,
      uses: uses.get(id) ?? 0,
    });
  });
  return { candidates, statistics, unembedded };
}

async function countHolding(collection: Collection, visible: Condition[], terms: string[]): Promise<number[]> {
  const counts: number[] = [];
  for (const run of inRuns(terms, COUNTS)) {
    counts.push(...(await Promise.all(run.map((term) => collection.count([...visible, is("entry.terms", term)])))));
  }
  return counts;
}

function measuresOf(owned: Condition[], search: Search, statistics: Statistics, lengths: number[]): Measure[] {
  const { terms, vector, periods } = search;
  const weigh = bm25(statistics);
  // A term counts for less each time it is repeated, so its first weight times its frequency is never too low.
  const weights = terms.flatMap((term, index) =>
    statistics.holding[index]
      ? lengths.map((length): [string, number, number] => [term, length, weigh(index, 1, length)])
      : [],
  );
  const keywords: Measure = {
    query: { using: "sparse", query: sparse(weights) },
    exact: (document) =>
      frequenciesOf(document, search).reduce((sum, count, term) => sum + weigh(term, count, document.entry.length), 0),
  };
  const meaning: Measure = {
    query: { using: "dense", query: [[...(vector ?? [])]] },
    exact: (document) => similarityOf({ cosines: cosinesOf(document, search) }) ?? 0,
  };
  const parts = [...(weights.length > 0 ? [keywords] : []), ...(vector ? [meaning] : [])];
  const filter = { must: [...owned, ...visibleIn(search)] };
  const measures = parts.map(({ query, exact }) => ({ query: { ...query, filter }, exact }));
  if (periods.length === 0) return measures;

  const near = periods.map(surroundings).map(({ from, to }) => within("from", { gt: from, lt: to }));
  const dated = { must: [...owned, ...visibleIn(search, { should: near }), is("entry.kind", "episodic")] };
  const scores = parts.map((_, index) => `$score[${index}]`);
  const sum = {
    // The last has no query, and brings in the episodes that match in neither way.
    prefetch: [...parts.map(({ query }) => query), {}].map((it) => ({
      ...it,
      ...EXACT,
      filter: dated,
      limit: statistics.memories,
    })),
    query: {
      formula: { sum: [datedScore(0, 0), ...scores] },
      defaults: Object.fromEntries(scores.map((name) => [name, 0])),
    },
  };
  return [
    ...measures,
    { query: sum, exact: (document) => datedScore(keywords.exact(document), meaning.exact(document)) },
  ];
}

function frequenciesOf({ entry }: Document, { terms }: Search): number[] {
  const counts = new Map<string, number>();
  for (const term of entry.terms) counts.set(term, (counts.get(term) ?? 0) + 1);
  return terms.map((term) => counts.get(term) ?? 0);
}

function cosinesOf({ embedding }: Document, { vector }: Search): number[] {
  if (!embedding || !vector) return [];
  const norm = normOf(vector);
  const passages = splitVectors(Buffer.from(embedding, "base64"), vector.length);
  return passages.map((passage) => dot(passage, vector) / (normOf(passage) * norm || 1));
}

type Turn = Document & { entry: { session: string } };

function isTurn(document: Document): document is Turn {
  return document.entry.early && document.entry.session !== undefined;
}

/** For each turn, the ids of the two before it in its session and of the two after, nearest first. */
async function besideEach(collection: Collection, owned: Condition[], turns: Turn[]): Promise<Map<string, string[][]>> {
  const answers = await collection.queryEach<Document>(
    turns.flatMap(({ entry, place }) =>
      (["desc", "asc"] as const).map((direction) => ({
        filter: {
          must: [
            ...owned,
            is("joins", entry.session),
            within("revision", direction === "asc" ? { gt: place } : { lt: place }),
          ],
        },
        query: { order_by: { key: "revision", direction } },
        with_payload: ["id"],
        limit: 2,
      })),
    ),
  );
  const ids = answers.map((found) => found.map(({ payload }) => payload.id));
  return new Map(turns.map(({ id }, index) => [id, ids.slice(2 * index, 2 * index + 2)]));
}
