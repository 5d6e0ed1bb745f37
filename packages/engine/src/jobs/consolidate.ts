import {
  isFact,
  type Memory,
  type Output,
  type Proposal,
  propose,
  queryTermsOf,
  type Request,
  type Search,
} from "@annalist/core";
import { embed } from "../project/embeddings.ts";
import { memoriesById, presentRows, scan } from "../read/memories.ts";
import { momentOf, type Reader, snapshotOf } from "../read/snapshot.ts";
import { stopIfClosing } from "./workshop.ts";

/** How many of its nearest facts, by words and again by meaning, each fact is compared with. */
const NEAREST = 6;

/** Searches for each fact among the others. A memory is in one proposal at most, so all of them can be applied. */
export async function consolidate(
  reader: Reader,
  space: string,
  { since, limit }: Request<"consolidate">,
): Promise<Output<"consolidate">> {
  const { embedder, projectors } = reader;
  const snapshot = await snapshotOf(reader, space, undefined);
  const after = since === undefined ? 0 : (await snapshotOf(reader, space, since, "since")).revision;
  await projectors.all(space);
  const scope = { revision: snapshot.revision, moment: momentOf(snapshot) };
  const [proposals, taken] = [[] as Proposal[], new Set<string>()];

  async function proposalFor(fact: Memory): Promise<Proposal | undefined> {
    const [vector] = embedder ? await embed(embedder, [fact.text]).catch(() => []) : [];
    const filter: Search["filter"] = { kind: ["semantic", "procedural"] };
    const search = { ...scope, filter, terms: queryTermsOf(fact.text), vector, periods: [], ids: [], depth: NEAREST };
    const { candidates } = await reader.search.search(space, search);
    const others = candidates
      .filter(({ id }) => id !== fact.id && !taken.has(id))
      .sort((a, b) => b.revision - a.revision);
    const memories = await memoriesById(reader, space, snapshot, { ids: others.map(({ id }) => id) });
    const found = others.flatMap(({ id, similarity }) => {
      const other = memories.get(id);
      return (other && isFact(other) && propose(fact, other, similarity)) || [];
    });
    return found.find(({ type }) => type === "duplicate") ?? found[0];
  }

  for await (const rows of scan(reader, space, scope)) {
    for (const fact of await presentRows(
      reader,
      space,
      rows.filter(({ revision }) => revision > after),
      snapshot,
    )) {
      stopIfClosing(reader);
      const proposal = isFact(fact) && !taken.has(fact.id) && (await proposalFor(fact));
      if (!proposal) continue;
      if (proposals.length === limit) return { proposals, truncated: true, snapshot };
      proposals.push(proposal);
      for (const { id } of proposal.memories) taken.add(id);
    }
    const done = rows.at(-1)?.created ?? scope.revision;
    reader.progress({ task: `Comparing the facts of ${space}`, done, total: scope.revision });
  }
  return { proposals, truncated: false, snapshot };
}
