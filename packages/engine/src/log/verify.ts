import { AnnalistError, type ClearEvent, isAudit, type Payload, type Request, type Verification } from "@annalist/core";
import { type ChainPosition, ORIGIN, type Ports } from "../ports/index.ts";
import { locate } from "../read/snapshot.ts";
import { damaged, flawOf, type Predecessor, payloadFlawOf, readPages } from "./chain.ts";
import { keyringFor } from "./seal.ts";

/** Follows one chain, from a log or an archive, and throws `corrupt` at the first event that does not belong. */
export class Verifier {
  readonly #space: string;
  /** Content that is gone, and that no erasure so far accounts for. */
  readonly #withheld = new Set<string>();
  #last: Predecessor;

  constructor(space: string, from: ChainPosition = ORIGIN) {
    this.#space = space;
    this.#last = from;
  }

  /** `open` is called once the clear part has verified, so that a changed id is not taken for a lost key. */
  next(clear: ClearEvent, open: () => Payload | null): void {
    this.#refuse(flawOf(this.#space, this.#last, clear));
    const event = { ...clear, payload: open() };
    this.#refuse(payloadFlawOf(event));
    if (event.payload === null && !isAudit(event)) this.#withheld.add(event.id);
    if (event.type === "erased") for (const id of event.ids) this.#withheld.delete(id);
    if (event.type === "cleared") this.#withheld.clear();
    this.#last = clear;
  }

  /** Checks that the chain stops at the end of a commit, and no earlier than `revision`. */
  finish(revision: number): void {
    if (this.#last.revision < Math.max(revision, this.#last.commit ?? 0)) this.#refuse("is missing");
  }

  get report(): Verification {
    const { revision, hash } = this.#last;
    return { space: this.#space, ok: true, revision, head: hash, withheld: this.#withheld.size };
  }

  #refuse(flaw: string | undefined): void {
    if (flaw) throw damaged(this.#space, this.#last.revision + 1, flaw);
  }
}

/** Reads the log itself and trusts no read model, though their checkpoints are witnesses to what the log once held. */
export async function verify(
  ports: Ports,
  space: string,
  { head: noted, asOf }: Request<"verify">,
): Promise<Verification> {
  const { log, keys, memories } = ports;
  const verifier = new Verifier(space);
  try {
    const witness = await memories.checkpoint(space);
    const head = await log.head(space);
    const until = asOf === undefined ? Infinity : (await locate(ports, space, head, asOf)).revision;
    const total = Math.min(until, head.revision);
    let seen = noted === undefined || noted === ORIGIN.hash;
    for await (const page of readPages(log, space, 0, until)) {
      const keyring = await keyringFor(keys, space, page);
      for (const { clear, sealed } of page) {
        if (
          verifier.report.revision + 1 === witness.revision &&
          clear.revision === witness.revision &&
          clear.hash !== witness.hash
        ) {
          throw damaged(
            space,
            clear.revision,
            "is not the one that was projected: the log was rewritten here or earlier",
          );
        }
        verifier.next(clear, () => keyring.payload(clear.id, sealed));
        seen ||= clear.hash === noted;
      }
      ports.progress({ task: `Verifying ${space}`, done: Math.min(verifier.report.revision, total), total });
    }
    verifier.finish(asOf === undefined ? witness.revision : until);
    if (!seen) {
      throw new AnnalistError(
        "corrupt",
        `${space}: no event has the noted head hash, so the log was rewritten or shortened`,
      );
    }
    return verifier.report;
  } catch (error) {
    if (!(error instanceof AnnalistError) || error.code !== "corrupt") throw error;
    const { report } = verifier;
    return { ...report, ok: false, problem: { revision: report.revision + 1, message: error.message } };
  }
}
