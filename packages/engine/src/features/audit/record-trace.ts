import {
  compact,
  type Degraded,
  type Hit,
  type Memory,
  RANKING_VERSION,
  revisionIn,
  type Snapshot,
  screen,
  type Trace,
} from "@annalist/core";
import {
  type Context,
  type JointRead,
  newId,
  readJointly,
  type Stream,
  type When,
  zoneOf,
} from "../../kernel/index.ts";
import { withoutAnswer } from "./answering-query.ts";
import { renamed } from "./find-traces.ts";
import { type Quoting, quotationOf } from "./quoted-query.ts";
import { splitRequest } from "./split-request.ts";

interface Traceable extends When {
  query?: string;
  session?: string;
  /** The memory in the first space that the query is taken from. */
  turn?: string;
  /** Set if the query's words are to be kept only in their turns. */
  quoting?: Quoting;
  trace: boolean;
  actor?: string;
  requestId?: string;
}

type Answer = { snapshot: Snapshot; degraded: Degraded } & ({ hits: Hit[] } | { memories: Memory[] });

/**
 * Runs a read and, if it was asked to, records what it returned. Each space's event names only that space's memories,
 * and all share one id. The request is kept in the first space alone: a shared space must not learn who asked what.
 */
export async function traced<Given extends Context, Request extends Traceable, Result extends Answer>(
  context: Given,
  spaces: Stream[],
  { trace, actor, requestId, ...request }: Request,
  answerFor: (
    context: Given,
    joint: JointRead,
    request: Omit<Request, "trace" | "actor" | "requestId">,
  ) => Promise<Result>,
): Promise<Result & { trace?: string }> {
  const joint = await readJointly(context, spaces, request);
  const answer = await answerFor(context, joint, request);
  if (!trace) return answer;

  const { snapshot, degraded } = answer;
  const { query: words, ...options } = screen(context.secrets, request as Pick<Traceable, "query">, "redact").value;
  const query = await withoutAnswer(context, joint.readers[0], words, request.quoting?.session ?? request.session);
  const id = newId(snapshot.at);
  const [operation, returned]: [Trace["operation"], { memory: Memory; score?: number }[]] =
    "hits" in answer ? ["recall", answer.hits] : ["context", answer.memories.map((memory) => ({ memory }))];
  const timeZone = await zoneOf(...joint.readers);
  const quoting = request.quoting && query && quotationOf(joint.readers[0].space, request.quoting, query);
  const asked = {
    query: quoting ? undefined : query,
    options: compact({ ...options, quoting, asOf: snapshot, timeZone }),
  };
  const { sealedRequest, shares } = splitRequest(asked, spaces.length - 1);
  const partFor = (space: Stream, index: number): Omit<Trace, "operation" | "lacked"> => {
    if (spaces.length === 1) return { spaces: [space.name], ...compact(asked) };
    if (index === 0) {
      // The others may be erased while this one stays, so it knows them only by their ids.
      const asOf = renamed(snapshot, new Map(spaces.map(({ name, id }) => [name, id])));
      return { spaces: spaces.map(({ id }) => id), sealedRequest, options: { asOf } };
    }
    const asOf = { revision: revisionIn(snapshot, space.name), at: snapshot.at };
    return { spaces: [space.name], share: shares[index - 1], options: { asOf } };
  };
  const record = (space: Stream, index: number): Promise<unknown> => {
    const own = returned.filter(({ memory }) => memory.space === space.name);
    const scores = operation === "recall" ? own.map(({ score = 0 }) => score) : undefined;
    const lacked = degraded.map(({ lacks }) => lacks);
    const trace = compact({ operation, ...partFor(space, index), requestId, ranking: RANKING_VERSION, scores, lacked });
    // A trace is erased with any memory that it names.
    const turn = index === 0 ? request.turn : undefined;
    const ids = [...own.map(({ memory }) => memory.id), ...(turn ? [turn] : [])];
    const answer = compact({ revision: revisionIn(snapshot, space.name), at: snapshot.at, scores, turn });
    return context.submit(space, { steps: [{ type: "trace", id, ids, answer, trace }], options: { actor } });
  };
  await Promise.all(spaces.map(record));
  return { ...answer, trace: id };
}
