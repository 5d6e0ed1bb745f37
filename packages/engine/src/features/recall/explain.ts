import { AnnalistError, compact, label, type Output, parse, quote, storeOperations } from "@annalist/core";
import { type Context, Damage, readJointly, type StoreHandler, type Stream } from "../../kernel/index.ts";
import { partsOfTraces, type Recalled, tracesMarked } from "../audit/find-traces.ts";
import { trace as traceIn } from "../audit/traces.ts";
import type { Indexed } from "../search/indexer.ts";
import { repeatContext, repeatRecall } from "./repeat.ts";
import { verdictOn } from "./verdict.ts";

// The past is fixed, so a trace need not record what a read left out. The same read, made again, shows that.

export const explain: StoreHandler<"explain", Indexed> = async (given, { trace, id }, [space]) => {
  const { operation, spaces: names, query, options } = await requestOf(given, space as Stream, trace);
  const { waitMs, ...recorded } = options;
  const context = { ...given, timeZone: (options.timeZone as string | undefined) ?? given.timeZone };
  const spaces = await Promise.all(names.map((name) => context.streams.named(name)));
  const input = { ...recorded, spaces: names, query };
  const joint = await readJointly(context, spaces, parse(storeOperations.context.input.pick(MOMENT).strip(), input));
  const repeated = await (operation === "recall"
    ? repeatRecall(context, joint, parse(storeOperations.recall.input, input))
    : repeatContext(context, joint, parse(storeOperations.context.input, input)));

  const parts = (await Promise.all(spaces.map((it) => tracesMarked(context, it, [label.trace(trace)])))).flat();
  const givenBy = ({ ids }: Recalled): string[] => ids.filter((it) => it !== options.turn);
  const { hits, degraded } = repeated;
  const same = parts.every(
    (part) =>
      hits.flatMap(({ memory }) => (memory.space === part.space ? memory.id : [])).join() === `${givenBy(part)}`,
  );
  const wasGiven = parts.some((part) => part.space === space?.name && givenBy(part).includes(id ?? ""));
  const subject = id === undefined ? undefined : { space: space as Stream, id, wasGiven };
  return compact({ hits, same, degraded, verdict: subject && (await verdictOn(context, joint, repeated, subject)) });
};

const MOMENT = { asOf: true, validAt: true } as const;

/** The part of a trace that has its request. Only if that is not in the given space are the others looked through. */
async function requestOf(context: Context, space: Stream, id: string): Promise<Output<"trace">> {
  const own = await tracesMarked(context, space, [label.trace(id)]);
  const holds = ({ payload }: Recalled): boolean => Boolean(payload?.trace && !payload.trace.share);
  const parts = own.some(holds) ? own : ((await partsOfTraces(context, [id], new Damage())).get(id) ?? []);
  if (parts.length === 0) {
    throw new AnnalistError("not_found", `trace: no space that can be read has a trace ${quote(id)}`);
  }
  for (const part of parts.filter(holds)) {
    const found = await traceIn(context, await context.streams.named(part.space), { id });
    // Every request has a limit, and a context may have no query.
    if ("limit" in found.options) return found;
  }
  const why = "its request was erased, or is in a space that is damaged or that the token does not cover";
  throw new AnnalistError("not_found", `trace: ${id} cannot be repeated, since ${why}`);
}
