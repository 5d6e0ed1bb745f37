import {
  AnnalistError,
  type AttestedHead,
  canonical,
  event,
  isKnownEvent,
  isPlainObject,
  limits,
  type MemoryEvent,
  messageOf,
  parse,
  tryJson,
  type Verification,
} from "@annalist/core";
import { ORIGIN, UnknownEvent, Verifier } from "@annalist/engine";
import type { Source } from "../bytes.ts";
import { readLines } from "../lines.ts";
import { type Counts, damagedSpace, HEADER, header, manifest, type Section, section } from "./format.ts";

/** Room for the largest event, even after a tool has rewritten every character of it as an escape. */
const MAX_LINE = 4 * limits.commitBytes;

interface ReadOptions {
  /** Told of each space that was damaged when the archive was written, and that it therefore holds in part or not at all. */
  onDamaged(space: string, message: string): void;
  attested?: AttestedHead[];
}

/** Takes an archive's lines in order, and throws at the first that is wrong. */
class ArchiveChecker {
  readonly verified: Verification[] = [];
  readonly #counts: Counts = { spaces: 0, events: 0, erased: 0 };
  readonly #spaces = new Set<string>();
  #open?: { section: Section; verifier: Verifier };
  #ended = false;
  /** Those whose section has not come yet. */
  readonly #attested: Map<string, AttestedHead>;
  readonly #onDamaged: ReadOptions["onDamaged"];

  constructor({ attested = [], onDamaged }: ReadOptions) {
    this.#attested = new Map(attested.map((head) => [head.space, head]));
    this.#onDamaged = onDamaged;
  }

  next(data: unknown): { section: Section; event: MemoryEvent } | undefined {
    if (this.#ended) throw new Error("there is more after the manifest");
    if (isPlainObject(data) && "damaged" in data) this.#passOver(parse(damagedSpace, data));
    else if (this.#open) return this.#event(data, this.#open.section, this.#open.verifier);
    else if (isPlainObject(data) && "manifest" in data) this.#end(parse(manifest, data).manifest);
    else if (isPlainObject(data) && "section" in data) this.#begin(parse(section, data));
    else throw new Error("a section or the manifest should be here");
    return undefined;
  }

  finish(): void {
    if (!this.#ended) throw new Error("the archive is cut off: it ends here with no manifest");
  }

  #begin(section: Section): void {
    const { section: space, base } = section;
    if (this.#spaces.has(space)) throw new Error(`${space} has a second section`);
    if (base.revision === 0 && base.hash !== ORIGIN.hash) throw new Error(`${space} does not start at the origin`);
    this.#spaces.add(space);
    this.#counts.spaces++;
    this.#open = { section, verifier: new Verifier(space, base) };

    const attested = this.#attested.get(space);
    if (!attested) return;
    this.#attested.delete(space);
    this.#open.verifier.witnesses.push({ ...attested, how: "attested" });
    if (attested.revision <= base.revision && attested.hash !== base.hash) {
      throw new Error(`${space} starts after event ${base.revision}, and not from the event that was attested`);
    }
  }

  #passOver({ damaged: space, message }: { damaged: string; message: string }): void {
    const { section, verifier } = this.#open ?? {};
    verifier?.finish(section?.section === space ? 0 : section?.head.revision);
    this.#open = undefined;
    this.#onDamaged(space, message);
  }

  #event(data: unknown, section: Section, verifier: Verifier): { section: Section; event: MemoryEvent } {
    const { head } = section;
    if (isPlainObject(data) && ("section" in data || "manifest" in data)) verifier.finish(head.revision);
    // The schema has nothing to say of an event from a later release, which the chain tells from a damaged one.
    if (!isPlainObject(data) || isKnownEvent(data)) parse(event, data);
    // The line itself is kept, not the schema's copy, so that exporting it again gives the same bytes.
    const parsed = data as MemoryEvent;
    const { payload, ...clear } = parsed;
    verifier.check(clear, () => payload);
    this.#counts.events++;
    if (payload === null) this.#counts.erased++;
    if (clear.revision === head.revision) {
      verifier.finish(head.revision);
      if (clear.hash !== head.hash) {
        throw new Error(`${clear.space} does not end at the head that its section announced`);
      }
      verifier.reachWitnesses();
      this.verified.push(verifier.report);
      this.#open = undefined;
    }
    return { section, event: parsed };
  }

  #end(counts: Counts): void {
    const said = canonical(counts);
    const found = canonical(this.#counts);
    if (said !== found) throw new Error(`the manifest counts ${said}, but the archive holds ${found}`);
    const [removed] = this.#attested.keys();
    if (removed !== undefined) throw new Error(`${removed} was attested, and the archive lacks it`);
    this.#ended = true;
  }
}

/** The events of an archive, each verified. Only once it has ended without an error is the archive known to be whole. */
export async function* readArchive(
  source: Source,
  options: ReadOptions,
): AsyncGenerator<{ section: Section; event: MemoryEvent }, Verification[]> {
  const checker = new ArchiveChecker(options);
  let last = 0;
  for await (const { number, text } of readLines(source, MAX_LINE)) {
    if (last === 0) checkHeader(number, text);
    const item = last > 0 && atLine(number, () => checker.next(decode(text)));
    last = number;
    if (item) yield item;
  }
  if (last === 0) throw new AnnalistError("invalid", "line 1: the file is empty");
  atLine(last, () => checker.finish());
  return checker.verified;
}

function checkHeader(number: number, text: string): void {
  const { version } = atLine(number, () => parse(header, decode(text)), "this is not an Annalist archive");
  if (version !== HEADER.version) {
    const help = `this release reads version ${HEADER.version}; upgrade Annalist`;
    throw new AnnalistError("invalid", `line ${number}: the archive has format version ${version}, and ${help}`);
  }
}

function decode(text: string): unknown {
  const data = tryJson(text);
  if (data === undefined) throw new Error("is not whole JSON, so the archive is damaged or cut off");
  // Parsing keeps the last of two equal names, so the line would verify while it showed a reader the first.
  const again = JSON.stringify(data);
  if (again !== text && quotesIn(again) !== quotesIn(text)) throw new Error("has a name twice in one object");
  return data;
}

function quotesIn(json: string): number {
  return json.replace(/\\.|[^"\\]+/g, "").length;
}

function atLine<T>(number: number, check: () => T, foreign?: string): T {
  try {
    return check();
  } catch (cause) {
    const code = foreign || cause instanceof UnknownEvent ? "invalid" : "corrupt";
    throw new AnnalistError(code, `line ${number}: ${foreign ?? messageOf(cause)}`, { cause });
  }
}
