import { Readable } from "node:stream";
import {
  type ExportOptions,
  exportInput,
  type Imported,
  type ImportOptions,
  importInput,
  parse,
  Store,
} from "@annalist/core";
import type { Engine } from "@annalist/engine";
import { importArchive, type Source, writeArchive } from "@annalist/transfer";

/** An open store. `openMemory` makes one. */
export class MemoryStore extends Store {
  readonly #engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    super(engine);
    this.#engine = engine;
  }

  /**
   * Streams an archive of the store, or of one space, as of any point. Today's erasures always apply.
   *
   * @example
   * await pipeline(memory.export({ space: "acme:user:ana" }), createWriteStream("ana.jsonl"));
   */
  export(options: ExportOptions = {}): Readable {
    return Readable.from(writeArchive(this.#engine, parse(exportInput, options)), { objectMode: false });
  }

  /** Adds what an archive has and the store lacks. One that is damaged, or does not fit, is refused before any write. */
  import(source: Source, options: ImportOptions = {}): Promise<Imported> {
    return this.#engine.run(() => importArchive(this.#engine, source, parse(importInput, options)));
  }

  /** Finishes the operations under way, ends any feeds, and releases the files. */
  close(): Promise<void> {
    return this.#engine.close();
  }
}
