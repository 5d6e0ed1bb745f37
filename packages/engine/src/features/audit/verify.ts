import {
  AnnalistError,
  attestedHeads,
  type ClearEvent,
  effectsOf,
  type Payload,
  type Request,
  type Verification,
} from "@annalist/core";
import {
  Chain,
  type ChainPosition,
  type Context,
  counted,
  damaged,
  eachSpace,
  knownSpaces,
  locate,
  ORIGIN,
  readEvents,
  type StoreHandler,
  sees,
  selector,
  stopsSpace,
} from "../../kernel/index.ts";

/** A position that a chain is known to have had, and how that is known. */
type Witness = ChainPosition & { how: "projected" | "attested" };

/** A chain that also keeps what `verify` reports, and must agree with its witnesses. */
export class Verifier extends Chain {
  /** Content that is gone, and that no erasure so far accounts for. */
  readonly #withheld = new Set<string>();
  readonly witnesses: Witness[] = [];

  override check(clear: ClearEvent, open: () => Payload | null): Payload | null {
    for (const { revision, hash, how } of this.witnesses) {
      if (this.last.revision + 1 !== revision || clear.revision !== revision || clear.hash === hash) continue;
      throw damaged(this.space, revision, `is not the one that was ${how}: the log was rewritten here or earlier`);
    }
    const payload = super.check(clear, open);
    const { erased = [], audited } = effectsOf(clear);
    if (payload === null && !audited && clear.type !== "lost") this.#withheld.add(clear.id);
    for (const id of erased === "all" ? this.#withheld : erased) this.#withheld.delete(id);
    return payload;
  }

  /** Throws unless the chain has got as far as every witness. */
  reachWitnesses(): void {
    const { revision: reached } = this.last;
    const beyond = this.witnesses.find(({ revision }) => revision > reached);
    if (!beyond) return;
    const fate = reached === 0 ? "the space was removed" : "the log was shortened";
    throw damaged(this.space, reached + 1, `is missing, though event ${beyond.revision} was ${beyond.how}: ${fate}`);
  }

  get report(): Verification {
    const { revision, hash = ORIGIN.hash } = this.last;
    return { space: this.space, ok: true, revision, head: hash, withheld: this.#withheld.size };
  }
}

/** Reads the log itself and trusts no read model, though their checkpoints are witnesses to what the log once held. */
export async function verify(
  context: Context,
  space: string,
  { head: noted, asOf }: Request<"verify">,
  attested?: ChainPosition,
): Promise<Verification> {
  const verifier = new Verifier(space);
  try {
    if (attested) verifier.witnesses.push({ ...attested, how: "attested" });
    verifier.witnesses.push({ ...(await context.memories.checkpoint(space)), how: "projected" });
    const head = await context.log.head(space);
    const until = asOf === undefined ? Infinity : (await locate(context, space, head, asOf)).revision;
    const total = Math.min(until, head.revision);
    let seen = noted === undefined || noted === ORIGIN.hash;
    for await (const page of readEvents(context, verifier, until)) {
      seen ||= page.some(({ hash }) => hash === noted);
      context.progress({ task: `Verifying ${space}`, done: Math.min(verifier.last.revision, total), total });
    }
    if (asOf === undefined) verifier.reachWitnesses();
    verifier.finish(asOf === undefined ? 0 : until);
    if (seen) return verifier.report;
    return failed(`${space}: no event has the noted head hash, so the log was rewritten or shortened`);
  } catch (error) {
    if (stopsSpace(error)) return failed(error.message);
    throw error;
  }

  function failed(message: string): Verification {
    return { ...verifier.report, ok: false, problem: { revision: verifier.last.revision + 1, message } };
  }
}

export const verifyStore: StoreHandler<"verify"> = async (context, request) => {
  const isSelected = selector({}, request);
  const heads = (await attestedHeads(request)).filter(({ space }) => isSelected(space));
  const hidden = heads.find(({ space }) => !sees(context, space));
  if (hidden) throw new AnnalistError("forbidden", `the token does not cover ${hidden.space}, which is attested`);

  const attested = new Map(heads.map((head) => [head.space, head]));
  const names = [...new Set([...(await knownSpaces(context, request)), ...attested.keys()])].sort();
  const spaces = await eachSpace(counted(names, "Verifying spaces", context.progress), async (space) => {
    const head = attested.get(space);
    return { ...(await verify(context, space, {}, head)), ...(head && { attested: head.revision }) };
  });
  return { ok: spaces.every(({ ok }) => ok), spaces };
};
