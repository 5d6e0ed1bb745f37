import { type ClearEvent, effectsOf, type Payload, type Request, type Verification } from "@annalist/core";
import { Chain, damaged, stopsSpace } from "../log/chain.ts";
import { readEvents } from "../log/read.ts";
import { type ChainPosition, ORIGIN } from "../ports/index.ts";
import { locate, type ReadContext } from "./snapshot.ts";

/** A chain that also keeps what `verify` reports. `witness` is a position that the chain is known to have had. */
export class Verifier extends Chain {
  /** Content that is gone, and that no erasure so far accounts for. */
  readonly #withheld = new Set<string>();
  witness?: ChainPosition;

  override check(clear: ClearEvent, open: () => Payload | null): Payload | null {
    const { revision, hash } = this.witness ?? ORIGIN;
    if (this.last.revision + 1 === revision && clear.revision === revision && clear.hash !== hash) {
      throw damaged(this.space, revision, "is not the one that was projected: the log was rewritten here or earlier");
    }
    const payload = super.check(clear, open);
    const { erased = [], audited } = effectsOf(clear);
    if (payload === null && !audited) this.#withheld.add(clear.id);
    for (const id of erased === "all" ? this.#withheld : erased) this.#withheld.delete(id);
    return payload;
  }

  get report(): Verification {
    const { revision, hash = ORIGIN.hash } = this.last;
    return { space: this.space, ok: true, revision, head: hash, withheld: this.#withheld.size };
  }
}

/** Reads the log itself and trusts no read model, though their checkpoints are witnesses to what the log once held. */
export async function verify(
  context: ReadContext,
  space: string,
  { head: noted, asOf }: Request<"verify">,
): Promise<Verification> {
  const verifier = new Verifier(space);
  try {
    verifier.witness = await context.memories.checkpoint(space);
    const head = await context.log.head(space);
    const until = asOf === undefined ? Infinity : (await locate(context, space, head, asOf)).revision;
    const total = Math.min(until, head.revision);
    let seen = noted === undefined || noted === ORIGIN.hash;
    for await (const page of readEvents(context, verifier, until)) {
      seen ||= page.some(({ hash }) => hash === noted);
      context.progress({ task: `Verifying ${space}`, done: Math.min(verifier.last.revision, total), total });
    }
    verifier.finish(asOf === undefined ? verifier.witness.revision : until);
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
