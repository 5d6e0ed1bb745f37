import { embeddedPassagesOf, inRuns, type MemoryEvent, messageOf } from "@annalist/core";
import { Deadline } from "../async/deadline.ts";
import { yieldIfDue } from "../async/time-slice.ts";
import { eventsAt } from "../log/read.ts";
import type { Embedding, SearchIndex } from "../ports/index.ts";
import type { BacklogReport, ProjectionTarget, Retry } from "../projections/projection.ts";
import type { SharedEmbedder } from "./shared-embedder.ts";

const PAGE = 512;
/** While the embedder is quick, the batches of this long are saved together. */
const QUICK_MS = 50;
/** The pause before a text is tried again grows fourfold with each failure, from the first of these to the second. */
const FIRST_PAUSE_MS = 1_000;
const LONGEST_PAUSE_MS = 3_600_000;

interface Outcome {
  embeddings: Embedding[];
  /** The last thing that went wrong. */
  problem?: string;
  /** Whether that was the embedder's fault, and not a text's. */
  outage?: boolean;
}

/**
 * Embeds the entries that have no vector and have not failed yet. With `retry` it takes those that have failed in their
 * place, once each. An outage counts against no text.
 */
export async function embedBacklog(target: ProjectionTarget<SearchIndex>, retry?: Retry): Promise<BacklogReport> {
  const { ports, space, model: index, closing } = target;
  const { sharedEmbedder: embedder } = ports;
  if (!embedder) return {};
  // Those that have failed least come first.
  let page = await index.unembedded(space, PAGE);
  const least = page[0]?.failures ?? 0;
  const [fewest, most] = retry ? [1, retry === "all" ? Infinity : least] : [0, 0];
  const tried = new Set<number>();
  let problem: string | undefined;
  for (let total = 0; ; page = await index.unembedded(space, PAGE)) {
    const due = page.filter(({ revision, failures }) => failures >= fewest && failures <= most && !tried.has(revision));
    if (due.length === 0) break;
    if (tried.size >= total) total = tried.size + (await index.countUnembedded(space));
    const outcome = await new Deadline(Infinity, closing).waitFor(embedSome(embedder, target, due));
    if (!outcome || closing.aborted) return {};
    await index.saveEmbeddings(space, outcome.embeddings);
    if (outcome.outage) return { outage: { problem: outcome.problem as string, over: embedder.recovery() } };
    problem = outcome.problem ?? problem;
    for (const { revision } of outcome.embeddings) tried.add(revision);
    ports.progress({ task: `Embedding ${space}`, done: Math.min(tried.size, total), total });
  }
  return {
    progressed: tried.size > 0,
    problem: problem && `some memories of ${space} cannot be embedded: ${problem}`,
    retryInMs: page[0] && pauseAfter(page[0].failures),
  };
}

function pauseAfter(failures: number): number {
  return Math.min(FIRST_PAUSE_MS * 4 ** (failures - 1), LONGEST_PAUSE_MS);
}

/** Embeds the first batch of some entries, and more while that is quick. */
function embedSome(
  embedder: SharedEmbedder,
  { ports, space, appended }: ProjectionTarget<SearchIndex>,
  entries: { id: string; revision: number }[],
): Promise<Outcome> {
  async function embedBatch(batch: typeof entries): Promise<Outcome> {
    const revisions = batch.map(({ revision }) => revision);
    return embedEvents(embedder, appended.find(space, batch) ?? (await eventsAt(ports, space, revisions)));
  }
  return inTurn(inRuns(entries, embedder.batchSize), embedBatch, performance.now() + QUICK_MS);
}

/** Tries the events together. If that fails though the embedder works, it tries each by itself. */
async function embedEvents(embedder: SharedEmbedder, events: MemoryEvent[]): Promise<Outcome> {
  const passages = events.map(({ payload }) => payload?.content && embeddedPassagesOf(payload.content));
  const embeddingsOf = (vectors?: Int8Array[]): Embedding[] =>
    events.map(({ id, revision }, index) => ({
      id,
      revision,
      vectors: passages[index] && vectors?.splice(0, passages[index].length),
    }));
  try {
    return { embeddings: embeddingsOf(await embedder.passages(passages.flatMap((texts) => texts ?? []))) };
  } catch (error) {
    const problem = messageOf(error);
    if (!(await embedder.works())) return { embeddings: [], problem, outage: true };
    if (events.length === 1) return { embeddings: embeddingsOf(), problem };
  }
  return inTurn(inRuns(events, 1), (one) => embedEvents(embedder, one));
}

/** Embeds one batch after another, until there is an outage or the time has come. */
async function inTurn<T>(
  batches: Iterable<T>,
  embed: (batch: T) => Promise<Outcome>,
  until = Infinity,
): Promise<Outcome> {
  const all: Outcome = { embeddings: [] };
  for (const batch of batches) {
    await yieldIfDue();
    const { embeddings, ...trouble } = await embed(batch);
    all.embeddings.push(...embeddings);
    Object.assign(all, trouble);
    if (all.outage || performance.now() > until) break;
  }
  return all;
}
