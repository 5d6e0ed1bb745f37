import { AnnalistError, limits, type MemoryEvent, SHARED_APPEND_BYTES } from "@annalist/core";
import {
  appendEvents,
  type ChainPosition,
  chainPositionAt,
  type KeyStore,
  ORIGIN,
  REUSE_A_KEY,
  type ReadContext,
} from "@annalist/engine";
import type { Source } from "../bytes.ts";
import { Spool } from "../spool.ts";
import { readArchive } from "./read.ts";

const needsKey = ({ type, payload }: MemoryEvent): boolean => REUSE_A_KEY.has(type) && payload !== null;
const memoryOf = ({ space, id }: MemoryEvent): string => `${space}\n${id}`;

/** The events that some archives have and the store lacks. All are verified, and known to fit, before any is written. */
export class ArchiveImport {
  added = 0;
  present = 0;
  readonly spaces = new Set<string>();
  readonly #reader: ReadContext;
  readonly #only?: string;
  readonly #authorize: (space: string) => void;
  readonly #spool = new Spool<[MemoryEvent, ...MemoryEvent[]]>();
  /** Where the archives so far will leave each space that they extend. */
  readonly #tips = new Map<string, ChainPosition>();
  /** The memories that the new events change. Those that they only begin are too many to hold. */
  readonly #changed = new Set<string>();

  constructor(reader: ReadContext, only: string | undefined, authorize: (space: string) => void) {
    this.#reader = reader;
    this.#only = only;
    this.#authorize = authorize;
  }

  async add(source: Source): Promise<void> {
    for await (const run of inAppends(this.#newEvents(source))) await this.#spool.add(`[${run.join(",")}]`);
  }

  /** For after the last archive. Anyone can compute hashes, so a chain may verify and change a memory that never was. */
  async check(): Promise<void> {
    if (this.#changed.size === 0) return;
    for await (const events of this.#spool.read()) {
      // A memory's first event here must begin it, unless the store has it already.
      const firsts = events.filter((event) => this.#changed.delete(memoryOf(event)));
      for (const { space, revision, id } of firsts.filter(needsKey)) {
        if ((await this.#reader.keys.get(space, [id])).has(id)) continue;
        throw new AnnalistError("corrupt", `${space}: event ${revision} changes ${id}, which no earlier event began`);
      }
    }
  }

  async commit(): Promise<void> {
    const reader = this.#reader;
    let done = 0;
    for await (const events of this.#spool.read()) {
      const [{ space, revision, previous }] = events;
      checkFit(space, await chainPositionAt(reader.log, space, revision - 1), previous);
      if (!(await appendEvents(reader, space, revision - 1, await withoutDerived(reader.keys, space, events)))) {
        const help = "import again to see whether the archive still fits";
        throw new AnnalistError("conflict", `${space} was written to during the import; ${help}`);
      }
      // Projecting also carries out the erasures that the archive brings.
      await reader.projections.memories(space);
      reader.projections.wake(space);
      done += events.length;
      reader.progress({ task: "Importing", done, total: this.added });
    }
  }

  close(): Promise<void> {
    return this.#spool.close();
  }

  async *#newEvents(source: Source): AsyncGenerator<MemoryEvent> {
    const { log } = this.#reader;
    let [stored, tip]: [ChainPosition, ChainPosition] = [ORIGIN, ORIGIN];
    // One hash stands for the whole chain before it, so only the ends of what is shared are compared.
    const compare = async (space: string, { revision, hash }: ChainPosition): Promise<void> => {
      if (revision <= stored.revision) checkFit(space, await chainPositionAt(log, space, revision), hash);
      else if (revision === tip.revision) checkFit(space, tip, hash);
    };
    for await (const { section, event } of readArchive(source)) {
      const { space, revision } = event;
      if (revision === section.base.revision + 1) {
        this.#admit(space);
        stored = await log.head(space);
        tip = this.#tips.get(space) ?? stored;
        if (tip.revision < section.base.revision) {
          const gap = `the archive starts at event ${revision} and the store ends at ${tip.revision}`;
          throw new AnnalistError("conflict", `${space}: ${gap}; import the events between first`);
        }
        await compare(space, section.base);
        if (section.head.revision > tip.revision) this.#tips.set(space, section.head);
      }
      if (revision === Math.min(tip.revision, section.head.revision)) await compare(space, event);
      if (revision <= tip.revision) this.present++;
      else {
        if (needsKey(event)) this.#changed.add(memoryOf(event));
        this.added++;
        yield event;
      }
    }
  }

  #admit(space: string): void {
    this.#authorize(space);
    this.spaces.add(space);
    if ((this.#only ?? space) === space) return;
    throw new AnnalistError(
      "invalid",
      `space: the archive holds ${space}, and its hashes tie it to that name; leave the space out`,
    );
  }
}

/** An older archive may hold what was derived from a memory that this store knows to be erased. That goes too. */
async function withoutDerived(keys: KeyStore, space: string, events: MemoryEvent[]): Promise<MemoryEvent[]> {
  const sourcesOf = (event: MemoryEvent): string[] => ("derivedFrom" in event && event.derivedFrom) || [];
  const known = await keys.get(space, [...new Set(events.flatMap(sourcesOf))]);
  return events.map((event) => {
    if (!sourcesOf(event).some((id) => known.get(id) === "erased")) return event;
    known.set(event.id, "erased");
    return { ...event, payload: null };
  });
}

/** Events as JSON, in runs of one space's whole commits that each fit one append. */
async function* inAppends(events: AsyncIterable<MemoryEvent>): AsyncGenerator<string[]> {
  const run: string[] = [];
  let space = "";
  let whole = 0;
  let bytes = 0;
  let commitBytes = 0;
  for await (const event of events) {
    const json = JSON.stringify(event);
    const size = Buffer.byteLength(json);
    if (whole > 0 && (event.space !== space || bytes + size > SHARED_APPEND_BYTES)) {
      yield run.splice(0, whole);
      [whole, bytes] = [0, commitBytes];
    }
    run.push(json);
    [space, bytes, commitBytes] = [event.space, bytes + size, commitBytes + size];
    if (commitBytes > limits.commitBytes) {
      throw new AnnalistError(
        "too_large",
        `${space}: the commit of event ${event.revision} passes the limit of ${limits.commitBytes} bytes`,
      );
    }
    if (event.commit === event.revision) [whole, commitBytes] = [run.length, 0];
  }
  if (run.length > 0) yield run;
}

function checkFit(space: string, stored: ChainPosition, hash: string): void {
  if (stored.hash === hash) return;
  const found = `the archive and the store have different histories by event ${stored.revision}`;
  throw new AnnalistError("conflict", `${space}: ${found}; import it into another store`);
}
