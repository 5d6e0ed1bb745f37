import { Readable } from "node:stream";
import {
  type Backup,
  type BackupOptions,
  backupInput,
  type ExportOptions,
  exportInput,
  type Imported,
  type ImportOptions,
  importInput,
  parse,
  Store,
} from "@annalist/core";
import type { Engine } from "@annalist/engine";
import { backUp, exportStore, importSource, type Source } from "@annalist/transfer";
import { z } from "zod";

/** An open store. `openMemory` makes one. */
export class MemoryStore extends Store {
  readonly #engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    super(engine);
    this.#engine = engine;
  }

  /**
   * Streams an archive, a snapshot or a chat history of the store, or of one space, as of any point. Today's erasures always apply.
   *
   * @example
   * await pipeline(memory.export({ space: "acme:user:ana" }), createWriteStream("ana.jsonl"));
   */
  export(options: ExportOptions = {}): Readable {
    return Readable.from(exportStore(this.#engine.transfer, parse(exportInput, options)), { objectMode: false });
  }

  /** Writes what is new since the last time into a folder. Importing the folder restores everything. */
  backup(dir: string, options: BackupOptions = {}): Promise<Backup> {
    return this.#engine.run(() =>
      backUp(this.#engine.transfer, parse(z.string().min(1), dir, "dir"), parse(backupInput, options)),
    );
  }

  /**
   * Adds what a file, a folder or a ZIP has and the store lacks, in whichever format it is. One that is damaged, or does
   * not fit, is refused before any write.
   *
   * @example
   * const { imported, reasons } = await memory.import("chatgpt-export.zip", { space: "acme:user:ana" });
   */
  import(source: Source, options: ImportOptions = {}): Promise<Imported> {
    return this.#engine.run(() => importSource(this.#engine.transfer, source, parse(importInput, options)));
  }

  /** Finishes the operations under way, ends any feeds, and releases the files. */
  close(): Promise<void> {
    return this.#engine.close();
  }
}
